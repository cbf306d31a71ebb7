#include "clog2/writer.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum { BLOCK_SIZE = 64 << 10, GIGA = 1 << 30, INTRA_COMMUNICATOR = 1 };
#define END_OF_TIME 1e8

struct clog2_writer {
    FILE *file;
    int world_size, thread_count;
    int64_t blocks;
    size_t used;
    uint8_t block[BLOCK_SIZE];
};

/* Two numbers, left at zero, and a name. */
static const char world_uuid[CLOG2_UUID_SIZE] = "\0\0\0\0\0\0\0\0\0\0\0\0sonde";

static void put(struct clog2_writer *writer, const void *bytes, size_t size)
{
    memcpy(writer->block + writer->used, bytes, size);
    writer->used += size;
}

static void put_numbers(struct clog2_writer *writer, const int32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(writer, &(int32_t){GINT32_TO_BE(numbers[i])}, sizeof(int32_t));
}

static void put_record(struct clog2_writer *writer, const struct clog2_record *record)
{
    struct clog2_layout layout = clog2_layout_of(record->type);
    uint64_t time;

    memcpy(&time, &record->time, sizeof time);
    put(writer, &(uint64_t){GUINT64_TO_BE(time)}, sizeof time);
    put_numbers(writer, (int32_t[]){record->comm, record->rank, record->thread, record->type}, 4);
    put_numbers(writer, record->numbers, layout.numbers);
    put(writer, record->bytes, layout.bytes);
}

static void flush(struct clog2_writer *writer, size_t size)
{
    memset(writer->block + writer->used, 0, size - writer->used);
    fwrite(writer->block, 1, size, writer->file);
    writer->used = 0;
}

static void end_block(struct clog2_writer *writer, enum clog2_type type, double time)
{
    put_record(writer, &(struct clog2_record){.time = time, .type = type});
    flush(writer, BLOCK_SIZE);
    writer->blocks++;
}

void clog2_write(struct clog2_writer *writer, const struct clog2_record *record)
{
    if (writer->used + clog2_size_of(record->type) + CLOG2_HEADER_SIZE >= BLOCK_SIZE)
        end_block(writer, CLOG2_END_OF_BLOCK, record->time);
    put_record(writer, record);
    writer->thread_count = MAX(writer->thread_count, record->thread + 1);
}

struct clog2_writer *clog2_writer_new(FILE *file, int world_size)
{
    struct clog2_writer *writer = g_new0(struct clog2_writer, 1);

    writer->file = file;
    writer->world_size = world_size;
    flush(writer, CLOG2_PREAMBLE_SIZE);
    for (int rank = 0; rank < world_size; rank++) {
        struct clog2_record member = {
            .rank = rank, .type = CLOG2_MEMBER, .numbers = {0, CLOG2_WORLD, rank, rank}};

        memcpy(member.bytes, world_uuid, sizeof world_uuid);
        clog2_write(writer, &member);
    }
    return writer;
}

/* The counts of ids are 0, so that Jumpshot's converter presumes no pairs of its own. */
static void put_preamble(struct clog2_writer *writer)
{
    int64_t table = CLOG2_PREAMBLE_SIZE + writer->blocks * BLOCK_SIZE;
    g_autofree char *words = g_strdup_printf(
        CLOG2_VERSION "|is_big_endian=|TRUE |is_finalzed=|TRUE |block_size=|%d|"
                      "num_buffered_blocks=|128|max_comm_world_size=|%d|max_thread_count=|%d|"
                      "known_eventID_start=|0|user_eventID_start=|%d|"
                      "known_solo_eventID_start=|-10|user_solo_eventID_start=|%d|"
                      "known_stateID_count=|0|user_stateID_count=|0|"
                      "known_solo_eventID_count=|0|user_solo_eventID_count=|0|"
                      "commtable_fptr=|%" PRId64 "|%d|%" PRId64,
        BLOCK_SIZE, writer->world_size, writer->thread_count, CLOG2_FIRST_STATE_ID,
        CLOG2_FIRST_SINGLE_ID, table / GIGA, GIGA, table % GIGA);

    for (const char *at = words; *at; at++)
        put(writer, *at == '|' ? "" : at, 1);
}

void clog2_writer_finish(struct clog2_writer *writer)
{
    end_block(writer, CLOG2_END_OF_LOG, END_OF_TIME);
    put_numbers(writer, (int32_t[]){1}, 1);
    put(writer, world_uuid, sizeof world_uuid);
    put_numbers(writer, (int32_t[]){CLOG2_WORLD, INTRA_COMMUNICATOR}, 2);
    flush(writer, writer->used);

    fseek(writer->file, 0, SEEK_SET);
    put_preamble(writer);
    flush(writer, CLOG2_PREAMBLE_SIZE);
    g_free(writer);
}
