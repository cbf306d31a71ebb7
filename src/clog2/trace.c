#include "clog2/trace.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "format/block.h"
#include "format/events.h"
#include "format/state.h"
#include "format/varint.h"

/* Blocks are small, since every thread of every rank has one in memory. Ticks are nanoseconds. */
enum { BLOCK_FILL = 8 << 10, FIRST_TICK = 1000000000 };

struct trace {
    FILE *file;
    struct trace_facts facts;
    const struct trace_kind *kinds;
    unsigned kind_count;
    GHashTable *ranks;
    struct compressor *compressor;
    void *compressor_memory;
};

/* Bytes that will become a block. */
struct draft {
    struct block_header header;
    GByteArray *bytes;
};

struct trace_rank {
    struct trace *trace;
    uint64_t identity;
    int64_t last_id; /* the kinds have the first */
    struct draft definitions;
    GHashTable *threads;
};

struct thread {
    struct draft events;
    int64_t values[TRACE_KINDS_MAX][ENTER_FIELDS_MAX]; /* the last of each kind in this block */
};

static void write_block(const struct trace_rank *rank, struct block_header header,
                        const void *payload, size_t size)
{
    g_autofree void *block = g_malloc(sizeof header + size + BLOCK_ALIGNMENT);

    header.process = rank->identity;
    fwrite(block, 1, block_seal(block, header, payload, size, rank->trace->compressor),
           rank->trace->file);
}

static void seal(const struct trace_rank *rank, struct draft *draft)
{
    if (!draft->bytes->len)
        return;
    write_block(rank, draft->header, draft->bytes->data, draft->bytes->len);
    draft->header.sequence++;
    g_byte_array_set_size(draft->bytes, 0);
}

static void add_code(struct draft *draft, unsigned code)
{
    g_byte_array_append(draft->bytes, &(uint8_t){(uint8_t)code}, 1);
}

static void add_varint(struct draft *draft, uint64_t value)
{
    uint8_t bytes[VARINT_MAX];

    g_byte_array_append(draft->bytes, bytes, (guint)(put_varint(bytes, value) - bytes));
}

static void add_signed(struct draft *draft, int64_t value)
{
    uint8_t bytes[VARINT_MAX];

    g_byte_array_append(draft->bytes, bytes, (guint)(put_signed(bytes, value) - bytes));
}

int64_t trace_define(struct trace_rank *rank, enum definition_tag tag, const int64_t *numbers,
                     size_t count, const void *bytes, size_t size)
{
    struct draft *draft = &rank->definitions;

    add_varint(draft, (uint64_t)++rank->last_id);
    add_varint(draft, tag);
    add_varint(draft, count);
    for (size_t i = 0; i < count; i++)
        add_signed(draft, numbers[i]);
    add_varint(draft, size);
    g_byte_array_append(draft->bytes, bytes, (guint)size);
    if (draft->bytes->len > BLOCK_FILL)
        seal(rank, draft);
    return rank->last_id;
}

static void define_kind(struct trace_rank *rank, const struct trace_kind *kind)
{
    enum { FIXED = 5 };
    size_t count = strlen((const char *)kind->fields);
    int64_t numbers[FIXED + ENTER_FIELDS_MAX] = {LAYER_USER, kind->op, kind->traits | TRAIT_INSTANT,
                                                 (int64_t)count};
    g_autoptr(GString) names = g_string_new(kind->name);

    for (size_t i = 0; i < count; i++) {
        numbers[FIXED + i] = field_types[kind->fields[i]];
        g_string_append(g_string_append_c(names, '\0'), field_names[kind->fields[i]]);
    }
    trace_define(rank, DEF_KIND, numbers, FIXED + count, names->str, names->len);
}

static void write_identity(const struct trace_rank *rank, int number)
{
    const struct trace_facts *facts = &rank->trace->facts;
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text,
                    "writer=sonde " SONDE_VERSION "\nrun=import\nhost=unknown\npid=%d\n"
                    "launcher_rank=%d\nlauncher_size=%d\ntick=%d\nmonotonic=%d\nrealtime=%" PRId64
                    "\n",
                    number + 1, number, facts->world_size, FIRST_TICK, FIRST_TICK, facts->started);
    g_strdelimit(text->str, "\n", '\0');
    g_string_append(g_string_append(text, "command="), facts->command);
    write_block(rank, (struct block_header){.type = BLOCK_PROCESS}, text->str, text->len + 1);
}

struct trace_rank *trace_rank(struct trace *trace, int number)
{
    static const char library[] = "unknown";
    struct trace_rank *rank = g_hash_table_lookup(trace->ranks, GINT_TO_POINTER(number));
    int64_t later = trace->facts.duration + FIRST_TICK;

    if (rank)
        return rank;
    rank = g_new(struct trace_rank, 1);
    *rank = (struct trace_rank){.trace = trace,
                                .identity = (uint64_t)trace->facts.started + (unsigned)number + 1,
                                .definitions = {{.type = BLOCK_DEFINITIONS}, g_byte_array_new()},
                                .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(trace->ranks, GINT_TO_POINTER(number), rank);
    write_identity(rank, number);
    for (unsigned i = 0; i < trace->kind_count; i++)
        define_kind(rank, &trace->kinds[i]);
    trace_define(rank, DEF_WORLD, (int64_t[]){number, trace->facts.world_size}, 2, library,
                 strlen(library));
    trace_define(rank, DEF_ANCHOR,
                 (int64_t[]){FIRST_TICK + later, FIRST_TICK + later, trace->facts.started + later},
                 3, "", 0);
    return rank;
}

static struct thread *thread_of(struct trace_rank *rank, uint32_t number)
{
    struct thread *thread = g_hash_table_lookup(rank->threads, GUINT_TO_POINTER(number));

    if (!thread) {
        thread = g_new(struct thread, 1);
        thread->events = (struct draft){{.type = BLOCK_EVENTS,
                                         .stream = g_hash_table_size(rank->threads),
                                         .last_tick = FIRST_TICK},
                                        g_byte_array_new()};
        g_hash_table_insert(rank->threads, GUINT_TO_POINTER(number), thread);
    }
    return thread;
}

/* Each kind gets the slot of its position. */
static void begin_events(struct thread *thread, uint32_t number, unsigned kind_count)
{
    struct draft *draft = &thread->events;

    memset(thread->values, 0, sizeof thread->values);
    draft->header.first_tick = draft->header.last_tick;
    add_code(draft, EVENT_START);
    add_varint(draft, draft->header.first_tick);
    add_varint(draft, number);
    add_varint(draft, 0); /* calls in progress */
    for (unsigned id = 1; id <= kind_count; id++) {
        add_code(draft, EVENT_BIND);
        add_varint(draft, id);
        add_varint(draft, 0); /* its site */
    }
}

void trace_instant(struct trace_rank *rank, uint32_t number, unsigned kind, int64_t time,
                   const int64_t *values)
{
    struct thread *thread = thread_of(rank, number);
    struct draft *draft = &thread->events;
    uint64_t tick = MAX(draft->header.last_tick, (uint64_t)time + FIRST_TICK);
    int64_t *last = thread->values[kind];
    unsigned changed = 0;

    if (!draft->bytes->len)
        begin_events(thread, number, rank->trace->kind_count);
    for (unsigned i = 0; rank->trace->kinds[kind].fields[i]; i++)
        changed |= (unsigned)(values[i] != last[i]) << i;
    add_code(draft, kind);
    add_varint(draft, (tick - draft->header.last_tick) << 1 | (changed != 0));
    if (changed)
        add_varint(draft, changed);
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctz(changed);

        add_signed(draft, wrapping_subtract(values[i], last[i]));
        last[i] = values[i];
    }
    draft->header.last_tick = tick;
    if (draft->bytes->len > BLOCK_FILL)
        seal(rank, draft);
}

static void finish_draft(const struct trace_rank *rank, struct draft *draft)
{
    seal(rank, draft);
    g_byte_array_unref(draft->bytes);
}

static void finish_rank(void *object)
{
    struct trace_rank *rank = object;
    const struct trace_facts *facts = &rank->trace->facts;
    g_autoptr(GList) threads = g_hash_table_get_values(rank->threads);
    struct status status = {.flags = PROCESS_FILTERED |
                                     (facts->complete ? PROCESS_EXITED | PROCESS_FINALIZED : 0),
                            .end_tick = (uint64_t)(FIRST_TICK + facts->duration),
                            .end_realtime = facts->started + facts->duration,
                            .streams = g_hash_table_size(rank->threads)};

    for (GList *item = threads; item; item = item->next)
        finish_draft(rank, &((struct thread *)item->data)->events);
    finish_draft(rank, &rank->definitions);
    write_block(rank, (struct block_header){.type = BLOCK_STATUS}, &status, sizeof status);
    g_hash_table_unref(rank->threads);
    g_free(rank);
}

struct trace *trace_new(FILE *file, struct trace_facts facts, const struct trace_kind *kinds,
                        unsigned kind_count)
{
    struct trace *trace = g_new(struct trace, 1);
    void *memory = g_malloc(COMPRESSOR_SIZE);

    *trace = (struct trace){.file = file,
                            .facts = facts,
                            .kinds = kinds,
                            .kind_count = kind_count,
                            .ranks = g_hash_table_new_full(NULL, NULL, NULL, finish_rank),
                            .compressor = compressor_place(memory),
                            .compressor_memory = memory};
    return trace;
}

void trace_finish(struct trace *trace)
{
    g_hash_table_unref(trace->ranks);
    g_free(trace->compressor_memory);
    g_free(trace);
}
