#include "clog2/import.h"

#include <math.h>
#include <string.h>

#include "clog2/reader.h"
#include "clog2/trace.h"
#include "format/mpe.h"
#include "util/progress.h"

enum { THREADS_MAX = 1 << 16 };
#define NANOSECONDS 1000000000

enum { BARE, WITH_PAYLOAD, SENT, RECEIVED };
static const struct trace_kind kinds[TRACE_KINDS_MAX] = {
    [BARE] = {"event", OP_EVENT, 0, {FIELD_NAME}},
    [WITH_PAYLOAD] = {"event", OP_EVENT, 0, {FIELD_NAME, PAYLOAD_FIELDS}},
    [SENT] = {"MPE_Log_send", OP_SEND, TRAIT_LOGGED, {FIELD_PEER, FIELD_TAG, FIELD_BYTES}},
    [RECEIVED] = {"MPE_Log_receive", OP_RECV, TRAIT_LOGGED, {FIELD_PEER, FIELD_TAG, FIELD_BYTES}},
};

struct import {
    int world_size;
    double first_time, last_time;
    int first_rank;          /* which keeps the descriptions */
    GHashTable *world_ranks; /* by communicator and rank; plus one */
    GHashTable *formatted;   /* the ids whose payload has a format */
    GHashTable *names;       /* by world rank and event id */
    struct trace *trace;
    struct clog2_imported *result;
};

static void *pair_of(int32_t high, int32_t low)
{
    return GSIZE_TO_POINTER((uint64_t)(uint32_t)high << 32 | (uint32_t)low);
}

static guint hash_pair(const void *pair)
{
    return (guint)(GPOINTER_TO_SIZE(pair) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* PEER_OUTSIDE if the log does not say. */
static int world_rank(const struct import *import, int32_t comm, int32_t rank)
{
    if (comm != CLOG2_WORLD)
        rank = GPOINTER_TO_INT(g_hash_table_lookup(import->world_ranks, pair_of(comm, rank))) - 1;
    return rank >= 0 && rank < import->world_size ? rank : PEER_OUTSIDE;
}

static bool is_description(const struct clog2_record *record)
{
    return record->type == CLOG2_STATE_DESCRIPTION || record->type == CLOG2_EVENT_DESCRIPTION;
}

/* A single event starts and ends with the same id. */
static int32_t described_id(const struct clog2_record *record, bool final)
{
    return record->numbers[record->type == CLOG2_STATE_DESCRIPTION ? 1 + final : 0];
}

/* Descriptions and communicators may come after the records that need them. */
static void survey(struct import *import, const struct clog2_record *record)
{
    const int32_t *numbers = record->numbers;

    if (record->type == CLOG2_MEMBER && numbers[3] >= 0 && numbers[3] < import->world_size)
        g_hash_table_insert(import->world_ranks, pair_of(numbers[1], numbers[2]),
                            GINT_TO_POINTER(numbers[3] + 1));
    if (is_description(record) && record->bytes[CLOG2_COLOR_SIZE + CLOG2_NAME_SIZE]) {
        g_hash_table_add(import->formatted, GINT_TO_POINTER(described_id(record, false)));
        g_hash_table_add(import->formatted, GINT_TO_POINTER(described_id(record, true)));
    }
    if (import->first_rank < 0)
        import->first_rank = world_rank(import, record->comm, record->rank);
    import->first_time = MIN(import->first_time, record->time);
    import->last_time = MAX(import->last_time, record->time);
}

/* Fortran leaves trailing blanks in names. */
static void add_description(struct import *import, const struct clog2_record *record)
{
    const char *color = record->bytes, *name = color + CLOG2_COLOR_SIZE;
    g_autofree char *trimmed = g_strchomp(g_strndup(name, CLOG2_NAME_SIZE));
    g_autoptr(GString) bytes = g_string_new(trimmed);
    int64_t numbers[] = {record->type == CLOG2_STATE_DESCRIPTION ? DESCRIBES_STATE
                                                                 : DESCRIBES_EVENT,
                         described_id(record, false), described_id(record, true)};

    g_string_append_printf(g_string_append_c(bytes, '\0'), "%.*s", CLOG2_COLOR_SIZE, color);
    g_string_append_printf(g_string_append_c(bytes, '\0'), "%.*s", CLOG2_FORMAT_SIZE,
                           name + CLOG2_NAME_SIZE);
    trace_define(trace_rank(import->trace, import->first_rank), DEF_DESCRIPTION, numbers,
                 DESCRIPTION_NUMBERS, bytes->str, bytes->len);
}

static int64_t name_of(struct import *import, int rank, int32_t id)
{
    int64_t name = GPOINTER_TO_INT(g_hash_table_lookup(import->names, pair_of(rank, id)));

    if (!name) {
        struct trace_rank *process = trace_rank(import->trace, rank);
        g_autofree char *text = g_strdup_printf(MPE_EVENT_NAME, id);

        name = trace_define(process, DEF_TEXT, NULL, 0, text, strlen(text));
        trace_define(process, DEF_DESCRIPTION, (int64_t[]){DESCRIBES_USE, id, name},
                     DESCRIPTION_NUMBERS, "", 0);
        g_hash_table_insert(import->names, pair_of(rank, id), GINT_TO_POINTER(name));
    }
    return name;
}

/* MPE copies 32 bytes, whatever it is given. Without a format, only a leading text means anything.
 */
static bool take_payload(const struct import *import, const struct clog2_record *record,
                         struct payload *payload)
{
    size_t size = PAYLOAD_SIZE;

    *payload = (struct payload){0};
    if (record->type != CLOG2_CARGO_EVENT)
        return false;
    if (g_hash_table_contains(import->formatted, GINT_TO_POINTER(record->numbers[0])))
        payload->packed_size = PAYLOAD_SIZE;
    else if (!g_utf8_validate(record->bytes, (gssize)(size = strnlen(record->bytes, size)), NULL))
        return false;
    memcpy(payload->bytes, record->bytes, size);
    return size;
}

static int64_t time_of(const struct import *import, double seconds)
{
    return llround((seconds - import->first_time) * NANOSECONDS);
}

static void add_event(struct import *import, int rank, const struct clog2_record *record)
{
    struct payload payload;
    bool filled = take_payload(import, record, &payload);
    const int64_t *words = payload.words;

    trace_instant(trace_rank(import->trace, rank), (uint32_t)record->thread,
                  filled ? WITH_PAYLOAD : BARE, time_of(import, record->time),
                  (int64_t[]){name_of(import, rank, record->numbers[0]), payload.packed_size,
                              words[0], words[1], words[2], words[3]});
    import->result->events++;
}

static void add_message(struct import *import, int rank, const struct clog2_record *record)
{
    const int32_t *numbers = record->numbers;

    trace_instant(trace_rank(import->trace, rank), (uint32_t)record->thread,
                  numbers[0] == CLOG2_SEND ? SENT : RECEIVED, time_of(import, record->time),
                  (int64_t[]){world_rank(import, numbers[1], numbers[2]), MAX(numbers[3], TAG_ANY),
                              MAX(numbers[4], 0)});
    import->result->message_ends++;
}

static void add_record(struct import *import, const struct clog2_record *record)
{
    int rank = world_rank(import, record->comm, record->rank);

    if (is_description(record))
        add_description(import, record);
    else if (rank < 0 || record->thread < 0 || record->thread >= THREADS_MAX)
        import->result->strays++;
    else if (record->type == CLOG2_BARE_EVENT || record->type == CLOG2_CARGO_EVENT)
        add_event(import, rank, record);
    else if (record->type == CLOG2_MESSAGE)
        add_message(import, rank, record);
    else
        trace_rank(import->trace, rank);
}

static void convert(struct import *import, struct clog2_reader reader)
{
    struct clog2_record record;

    for (int i = 0; i < reader.single_ids; i++)
        trace_define(trace_rank(import->trace, import->first_rank), DEF_DESCRIPTION,
                     (int64_t[]){DESCRIBES_EVENT, CLOG2_FIRST_SINGLE_ID + i, 0},
                     DESCRIPTION_NUMBERS, "", 0);
    trace_rank(import->trace, import->first_rank);
    for (unsigned count = 1; clog2_next(&reader, &record); count++) {
        add_record(import, &record);
        if (count % 65536 == 0)
            progress_show("importing", (double)reader.at / (double)reader.size);
    }
}

bool clog2_import(const struct clog2_source *source, FILE *trace, struct clog2_imported *result,
                  GError **error)
{
    struct clog2_reader reader;
    struct clog2_record record;

    if (!clog2_open(&reader, source->bytes, source->size, source->name, error))
        return false;
    g_autoptr(GHashTable) world_ranks = g_hash_table_new(hash_pair, NULL);
    g_autoptr(GHashTable) formatted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(hash_pair, NULL);
    struct import import = {.world_size = reader.world_size,
                            .first_time = INFINITY,
                            .last_time = -INFINITY,
                            .first_rank = PEER_OUTSIDE,
                            .world_ranks = world_ranks,
                            .formatted = formatted,
                            .names = names,
                            .result = result};
    struct clog2_reader scout = reader;

    while (clog2_next(&scout, &record))
        survey(&import, &record);
    if (import.first_rank < 0)
        return fail(error, "%s has no readable record", source->name);
    *result =
        (struct clog2_imported){.damaged_blocks = scout.damaged_blocks, .cut_short = !scout.ended};

    struct trace_facts facts = {.command = source->name,
                                .world_size = reader.world_size,
                                .started = CLAMP(source->modified, 1, UINT32_MAX) * NANOSECONDS,
                                .duration = time_of(&import, import.last_time),
                                .complete = scout.ended && !scout.damaged_blocks};
    import.trace = trace_new(trace, facts, kinds, TRACE_KINDS_MAX);
    convert(&import, reader);
    trace_finish(import.trace);
    return true;
}
