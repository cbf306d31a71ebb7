#include "analyze/inside/ledger.h"

#include <string.h>

#include "analyze/flight.h"
#include "analyze/totals/rows.h"

static guint hash_entry(const void *data)
{
    const struct inside *inside = data;

    return inside->kind->index + INDEX_OF(inside->path) * 1021;
}

static gboolean same_entry(const void *a, const void *b)
{
    const struct inside *x = a, *y = b;

    return x->kind == y->kind && x->path == y->path;
}

static void free_entry(void *data)
{
    struct entry *entry = data;

    g_clear_pointer(&entry->aggregators, g_hash_table_unref);
    g_clear_pointer(&entry->inside.aggregators, g_array_unref);
    g_clear_pointer(&entry->inside.phases, g_array_unref);
    g_free(entry);
}

void ledger_init(struct ledger *ledger, const struct run *run)
{
    ledger->found = g_hash_table_new(hash_entry, same_entry);
    ledger->entries = g_ptr_array_new_with_free_func(free_entry);
    ledger->round_marks = g_malloc0(run->kinds->len);
    for (guint i = 0; i < run->kinds->len; i++) {
        const struct kind *kind = run->kinds->pdata[i];

        if (kind->layer == LAYER_INTERNAL && g_str_has_suffix(kind->name, "MPI_Alltoall"))
            ledger->round_marks[i] = ROMIO_ROUND;
        if (kind->op == OP_PHASE && !strcmp(kind->name, "engine:exchange"))
            ledger->round_marks[i] = ENGINE_ROUND;
    }
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->found);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger->round_marks);
}

struct entry *ledger_entry(struct ledger *ledger, const struct kind *kind, const struct name *path)
{
    struct entry *entry =
        g_hash_table_lookup(ledger->found, &(struct inside){.kind = kind, .path = path});

    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->inside.kind = kind;
        entry->inside.path = path;
        g_hash_table_add(ledger->found, entry);
        g_ptr_array_add(ledger->entries, entry);
    }
    return entry;
}

static void book_phase(struct inside *inside, const struct step *step)
{
    guint at = 0;

    if (!inside->phases)
        inside->phases = g_array_new(FALSE, FALSE, sizeof(struct phase));
    while (at < inside->phases->len &&
           g_array_index(inside->phases, struct phase, at).kind != step->kind)
        at++;
    if (at == inside->phases->len)
        g_array_append_vals(inside->phases, &(struct phase){.kind = step->kind}, 1);
    g_array_index(inside->phases, struct phase, at).count += step->count;
    g_array_index(inside->phases, struct phase, at).time += step->time;
}

/* ROMIO keeps the pointer in .NAME.shfp.SUFFIX, and OMPIO in NAME-SUFFIX.lock or in memory. */
static bool holds_pointer(const struct inside *inside, const struct name *path)
{
    if (!path || path == inside->path)
        return false;
    return (inside->path && (inside->kind->traits & TRAIT_SHARED_POINTER)) ||
           strstr(path->text, ".shfp") || g_str_has_suffix(path->text, ".lock");
}

static enum part book_step(struct inside *inside, const struct step *step)
{
    enum op op = step->kind->op;

    if (step->kind->layer == LAYER_INTERNAL) {
        inside->messages += step->count;
        return PART_EXCHANGE;
    }
    if (holds_pointer(inside, step->path)) {
        inside->pointer_calls += step->count;
        return PART_SHARED_POINTER;
    }
    if (op == OP_LOCK || op == OP_UNLOCK) {
        inside->locks += op == OP_LOCK ? step->count : 0;
        return PART_LOCK;
    }
    if (kind_transfers(step->kind) &&
        (kind_transfers(inside->kind) || step->path == inside->path)) {
        enum direction direction = op == OP_READ ? DIRECTION_READ : DIRECTION_WRITE;

        inside->accesses[direction] += step->count;
        inside->moved[direction] += step->bytes;
        inside->asynchronous |= kind_submits(step->kind);
    }
    return op == OP_READ && inside->kind->op == OP_WRITE ? PART_READ_TO_MODIFY : PART_ACCESS;
}

enum part entry_book(struct entry *entry, const struct step *step)
{
    if (step->kind->op == OP_PHASE)
        book_phase(&entry->inside, step);
    if (kind_is_frame(step->kind) || step->kind->layer < LAYER_INTERNAL)
        return PART_COMPUTE;
    enum part part = book_step(&entry->inside, step);
    entry->inside.parts[part] += step->time;
    return part;
}

void entry_add_aggregator(struct entry *entry, int rank)
{
    if (!entry->aggregators)
        entry->aggregators = g_hash_table_new(NULL, NULL);
    g_hash_table_add(entry->aggregators, GINT_TO_POINTER(rank));
}

static int compare_ints(const void *a, const void *b)
{
    return descending(*(const int *)b, *(const int *)a);
}

static void list_aggregators(struct entry *entry)
{
    GHashTableIter iterator;
    void *key;

    entry->inside.aggregators = g_array_new(FALSE, FALSE, sizeof(int));
    g_hash_table_iter_init(&iterator, entry->aggregators);
    while (g_hash_table_iter_next(&iterator, &key, NULL))
        g_array_append_vals(entry->inside.aggregators, &(int){GPOINTER_TO_INT(key)}, 1);
    g_array_sort(entry->inside.aggregators, compare_ints);
}

static void settle_parts(struct entry *entry, bool hidden_exchange)
{
    int64_t *parts = entry->inside.parts;
    int64_t left = entry->inside.time;

    /* Only counted steps, whose call is not always known, can add up to more than the whole. */
    for (int part = 0; part < PART_COMPUTE; part++) {
        parts[part] = CLAMP(parts[part], 0, left);
        left -= parts[part];
    }
    parts[hidden_exchange ? PART_REMAINDER : PART_COMPUTE] = left;
    enum part waiting = hidden_exchange ? PART_REMAINDER : PART_EXCHANGE;
    int64_t wait = hidden_exchange ? entry->wait_in_gaps : entry->wait_in_messages;
    parts[PART_WAIT] = CLAMP(wait, 0, parts[waiting]);
    parts[waiting] -= parts[PART_WAIT];
}

static void settle(struct entry *entry)
{
    struct inside *inside = &entry->inside;
    bool hidden_exchange =
        (inside->kind->traits & TRAIT_COLLECTIVE) && inside->messages == 0 && !inside->phases;
    int64_t accesses = inside->accesses[DIRECTION_READ] + inside->accesses[DIRECTION_WRITE];
    int64_t needed = inside->kind->op == OP_READ ? inside->bytes : 0;

    settle_parts(entry, hidden_exchange);
    inside->sieved = kind_transfers(inside->kind) && !hidden_exchange && inside->rounds == 0 &&
                     (inside->moved[DIRECTION_READ] > needed ||
                      (inside->kind->op == OP_WRITE && inside->accesses[DIRECTION_READ] > 0));
    inside->always_locks = accesses > 0 && inside->locks >= accesses;
    if (entry->aggregators && (hidden_exchange || inside->rounds > 0))
        list_aggregators(entry);
}

static int compare_entries(const void *a, const void *b)
{
    const struct inside *x = *(void *const *)a, *y = *(void *const *)b;

    return descending(x->time, y->time);
}

void ledger_settle(struct ledger *ledger)
{
    for (guint i = 0; i < ledger->entries->len; i++)
        settle(ledger->entries->pdata[i]);
    g_ptr_array_sort(ledger->entries, compare_entries);
}
