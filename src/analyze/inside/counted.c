/* counted.c - the inside of MPI-IO calls in summary mode. A counted step does not name the call
 * that it was made for, but it shares that call's site, object, region and outermost call. */
#include "analyze/inside/ledger.h"
#include "analyze/totals/rows.h"
#include "read/tally.h"

/* The MPI-IO calls of one kind in one such context. */
struct context {
    struct row_key key;
    const struct name *path; /* if they have just one */
    int64_t count, time, bytes;
    int64_t marks[ENGINE_ROUND + 1];
    struct entry *entry;
};

struct contexts {
    GHashTable *by_kind;
    GHashTable *longest; /* by key without a kind, for steps whose parent is a frame */
    GPtrArray *all;
};

static struct row_key context_key(const struct tally *tally, const struct kind *kind)
{
    return (struct row_key){.kind = kind,
                            .outer = tally->outer ? tally->outer : tally->kind,
                            .site = tally->site,
                            .object = tally->object,
                            .region = tally->region};
}

static void add_call(struct contexts *contexts, const struct tally *tally)
{
    struct row_key key = context_key(tally, tally->kind);
    struct context *context = g_hash_table_lookup(contexts->by_kind, &key);

    if (!context) {
        context = g_new(struct context, 1);
        *context = (struct context){.key = key, .path = tally->path};
        g_hash_table_add(contexts->by_kind, context);
        g_ptr_array_add(contexts->all, context);
    }
    if (context->path != tally->path)
        context->path = NULL;
    context->count += tally->counters.count;
    context->time += tally->counters.time;
    context->bytes += tally->kind->position[FIELD_BYTES] == FIELD_ABSENT ? tally->counters.asked
                                                                         : tally->counters.bytes;
}

static void open_context(struct ledger *ledger, struct contexts *contexts, struct context *context)
{
    struct row_key key = context->key;

    context->entry = ledger_entry(ledger, key.kind, context->path);
    context->entry->inside.counted = true;
    context->entry->inside.count += context->count;
    context->entry->inside.time += context->time;
    context->entry->inside.bytes += context->bytes;
    key.kind = NULL;
    const struct context *rival = g_hash_table_lookup(contexts->longest, &key);
    if (!rival || rival->time < context->time)
        g_hash_table_replace(contexts->longest, g_memdup2(&key, sizeof key), context);
}

static struct context *context_of(const struct contexts *contexts, const struct tally *step)
{
    if (!step->parent || (step->kind->traits & TRAIT_NOTE))
        return NULL;
    bool framed = kind_is_frame(step->parent);
    struct row_key key = context_key(step, framed ? NULL : step->parent);
    return g_hash_table_lookup(framed ? contexts->longest : contexts->by_kind, &key);
}

static void add_step(struct ledger *ledger, struct context *context, const struct tally *tally)
{
    const struct counters *counters = &tally->counters;
    bool has_bytes = tally->kind->position[FIELD_BYTES] != FIELD_ABSENT;
    struct step step = {tally->kind, tally->path, counters->count, counters->time,
                        has_bytes ? counters->bytes : counters->asked};
    struct inside *inside = &context->entry->inside;
    enum round_mark mark = ledger->round_marks[tally->kind->index];

    if (entry_book(context->entry, &step) == PART_ACCESS && kind_transfers(tally->kind) &&
        kind_transfers(inside->kind) && (inside->kind->traits & TRAIT_COLLECTIVE))
        entry_add_aggregator(context->entry, tally->process->rank);
    if (mark != NO_MARK && context->count > 0) {
        context->marks[mark] += counters->count;
        int64_t each = (context->marks[mark] + context->count - 1) / context->count;
        inside->rounds = MAX(inside->rounds, rounds_of(mark, each));
    }
}

void ledger_add_tallies(struct ledger *ledger, const struct process *process)
{
    g_autoptr(GArray) tallies = process_tallies(process);
    g_autoptr(GHashTable) by_kind = g_hash_table_new(row_key_hash, row_keys_equal);
    g_autoptr(GHashTable) longest =
        g_hash_table_new_full(row_key_hash, row_keys_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    struct contexts contexts = {by_kind, longest, all};

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (tally->kind->layer == LAYER_MPI_IO && !(tally->kind->traits & TRAIT_NOTE))
            add_call(&contexts, tally);
    }
    for (guint i = 0; i < all->len; i++)
        open_context(ledger, &contexts, all->pdata[i]);
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        struct context *context = context_of(&contexts, tally);

        if (context)
            add_step(ledger, context, tally);
    }
}
