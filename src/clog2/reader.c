#include "clog2/reader.h"

#include <math.h>
#include <string.h>

enum { WORLD_SIZE_MAX = 1 << 22, BLOCK_SIZE_MAX = 1 << 30, SINGLE_IDS_MAX = 1 << 16 };
#define SECONDS_MAX 2e9 /* Some MPI libraries count from 1970. */

/* The word after `key`, or "". The preamble ends in two NULs. */
static const char *value_of(const char *preamble, const char *key)
{
    for (const char *word = preamble; *word; word += strlen(word) + 1)
        if (g_str_equal(word, key))
            return word + strlen(word) + 1;
    return "";
}

static int64_t number_of(const char *preamble, const char *key)
{
    return g_ascii_strtoll(value_of(preamble, key), NULL, 10);
}

bool clog2_open(struct clog2_reader *reader, const void *bytes, size_t size, const char *name,
                GError **error)
{
    char preamble[CLOG2_PREAMBLE_SIZE + 2] = "";

    if (size)
        memcpy(preamble, bytes, MIN(size, CLOG2_PREAMBLE_SIZE));
    if (!g_str_has_prefix(preamble, "CLOG-"))
        return fail(error, "%s is not a CLOG2 file (MPE 1's CLOG and SLOG-2 cannot be read)", name);
    if (size < CLOG2_PREAMBLE_SIZE)
        return fail(error, "%s is cut short in its preamble", name);
    if (!g_str_equal(preamble, CLOG2_VERSION))
        return fail(error, "%s has the format %.12s; only " CLOG2_VERSION " can be read", name,
                    preamble);

    int64_t block_size = number_of(preamble, "block_size=");
    int64_t world_size = number_of(preamble, "max_comm_world_size=");
    if (block_size < CLOG2_HEADER_SIZE || block_size > BLOCK_SIZE_MAX)
        return fail(error, "%s is damaged: its block size is not between 24 bytes and 1 GiB", name);
    if (world_size < 1 || world_size > WORLD_SIZE_MAX)
        return fail(error, "%s is damaged: its number of ranks is not between 1 and %d", name,
                    WORLD_SIZE_MAX);
    *reader = (struct clog2_reader){
        .world_size = (int)world_size,
        .merged = g_str_has_prefix(value_of(preamble, "is_finalzed="), "TRUE"), /* sic */
        .big_endian = g_str_has_prefix(value_of(preamble, "is_big_endian="), "TRUE"),
        .bytes = bytes,
        .size = size,
        .at = CLOG2_PREAMBLE_SIZE,
        .block_size = (size_t)block_size,
        .block_end = MIN(size, CLOG2_PREAMBLE_SIZE + (size_t)block_size)};
    if (reader->merged)
        reader->single_ids =
            (int)CLAMP(number_of(preamble, "user_solo_eventID_count="), 0, SINGLE_IDS_MAX);
    return true;
}

static int32_t take_number(struct clog2_reader *reader)
{
    int32_t number;

    memcpy(&number, reader->bytes + reader->at, sizeof number);
    reader->at += sizeof number;
    return reader->big_endian ? GINT32_FROM_BE(number) : number;
}

static double take_time(struct clog2_reader *reader)
{
    union {
        uint64_t bits;
        double seconds;
    } time;

    memcpy(&time, reader->bytes + reader->at, sizeof time);
    reader->at += sizeof time;
    if (reader->big_endian)
        time.bits = GUINT64_FROM_BE(time.bits);
    return time.seconds;
}

static bool take_record(struct clog2_reader *reader, struct clog2_record *record)
{
    size_t left = reader->block_end - reader->at;

    if (left < CLOG2_HEADER_SIZE)
        return false;
    record->time = take_time(reader);
    record->comm = take_number(reader);
    record->rank = take_number(reader);
    record->thread = take_number(reader);
    record->type = take_number(reader);
    if (record->type < 0 || record->type >= CLOG2_TYPE_COUNT ||
        left < clog2_size_of(record->type) || !(fabs(record->time) <= SECONDS_MAX))
        return false;

    struct clog2_layout layout = clog2_layout_of(record->type);
    for (int i = 0; i < layout.numbers; i++)
        record->numbers[i] = take_number(reader);
    memcpy(record->bytes, reader->bytes + reader->at, layout.bytes);
    reader->at += layout.bytes;
    return true;
}

bool clog2_next(struct clog2_reader *reader, struct clog2_record *record)
{
    while (!reader->ended && reader->at < reader->size) {
        bool sound = take_record(reader, record);

        if (sound && record->type > CLOG2_END_OF_BLOCK)
            return true;
        /* Zeros read as the end of the log, but only the table of communicators follows that. */
        bool is_last = reader->size - reader->block_end < reader->block_size;
        bool is_end = sound && record->type == CLOG2_END_OF_LOG;
        reader->ended = is_end && (record->time != 0 || is_last);
        reader->damaged_blocks += !sound || (is_end && !reader->ended);
        reader->at = reader->block_end;
        reader->block_end = MIN(reader->size, reader->at + reader->block_size);
    }
    return false;
}
