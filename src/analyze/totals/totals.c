/* totals.c - counts the processes side by side, and merges what they give. */
#include "analyze/totals.h"

#include "analyze/totals/count.h"
#include "analyze/totals/parts.h"
#include "analyze/totals/rows.h"

struct merging {
    struct totals *totals;
    GMutex lock; /* guards the tables, and all of the totals but their processes */
    GHashTable *rows, *samples;
};

/* Takes over `own`. */
static void merge_row(struct merging *merging, const struct process *process, struct row *own)
{
    struct share share = {process, own->counters.count, own->counters.bytes, own->counters.time};
    struct row *row = g_hash_table_lookup(merging->rows, own);

    if (row) {
        counters_merge(&row->counters, &own->counters);
        row_free(own);
    } else {
        row = own;
        row->shares = g_array_sized_new(FALSE, FALSE, sizeof share, 1);
        g_hash_table_add(merging->rows, row);
        g_ptr_array_add(merging->totals->rows, row);
    }
    g_array_append_val(row->shares, share);
}

static void merge_samples(struct merging *merging, GHashTable *samples)
{
    GHashTableIter iterator;
    void *name, *values;

    g_hash_table_iter_init(&iterator, samples);
    while (g_hash_table_iter_next(&iterator, &name, &values)) {
        if (!g_hash_table_contains(merging->samples, name))
            g_hash_table_insert(merging->samples, name, g_new0(struct label_total, 1));
        samples_merge(g_hash_table_lookup(merging->samples, name), values);
    }
}

static void add_process(void *data, void *state)
{
    const struct process *process = data;
    struct merging *merging = state;
    struct process_count count = count_process(process);
    GHashTableIter iterator;
    void *row;

    merging->totals->processes[process->index] = count.total;
    g_mutex_lock(&merging->lock);
    g_hash_table_iter_init(&iterator, count.rows);
    while (g_hash_table_iter_next(&iterator, &row, NULL))
        merge_row(merging, process, row);
    merge_samples(merging, count.samples);
    flow_end(&count.flow, merging->totals);
    g_ptr_array_extend_and_steal(merging->totals->unfinished, count.unfinished);
    g_mutex_unlock(&merging->lock);
    g_hash_table_unref(count.rows);
    g_hash_table_unref(count.samples);
}

static int compare_shares(const void *a, const void *b)
{
    const struct share *x = a, *y = b;

    return descending(y->process->index, x->process->index);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row_key *x = *(void *const *)a, *y = *(void *const *)b;

#define ORDER_BY(member)        \
    if (x->member != y->member) \
    return descending(INDEX_OF(y->member), INDEX_OF(x->member))
    ORDER_BY(path);
    ORDER_BY(kind);
    ORDER_BY(site);
    ORDER_BY(parent);
    ORDER_BY(outer);
    ORDER_BY(object);
    ORDER_BY(region);
    ORDER_BY(cause);
    return 0;
}

static int compare_threads(const void *a, const void *b)
{
    const struct call *x = &g_array_index(*(GArray *const *)a, struct call, 0);
    const struct call *y = &g_array_index(*(GArray *const *)b, struct call, 0);

    return x->process != y->process ? descending(y->process->index, x->process->index)
                                    : descending(y->thread, x->thread);
}

static int compare_peers(const void *a, const void *b)
{
    const struct peer_total *x = a, *y = b;

    if (x->bytes != y->bytes)
        return descending(x->bytes, y->bytes);
    return x->sender != y->sender ? descending(y->sender->index, x->sender->index)
                                  : descending(y->receiver, x->receiver);
}

/* The result must not depend on which thread came first. */
static void put_in_order(struct totals *totals)
{
    g_ptr_array_sort(totals->rows, compare_rows);
    for (guint i = 0; i < totals->rows->len; i++)
        g_array_sort(((struct row *)totals->rows->pdata[i])->shares, compare_shares);
    g_array_sort(totals->peers, compare_peers);
    g_ptr_array_sort(totals->unfinished, compare_threads);
}

struct totals *totals_build(const struct run *run, int threads)
{
    struct totals *totals = g_new0(struct totals, 1);
    g_autoptr(GHashTable) samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct merging merging = {.totals = totals, .rows = rows_new(), .samples = samples};

    totals->run = run;
    totals->rows = g_ptr_array_new_with_free_func(row_free);
    totals->processes = g_new0(struct process_total, run->processes->len);
    totals->unfinished = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    totals->peers = g_array_new(FALSE, FALSE, sizeof(struct peer_total));
    g_mutex_init(&merging.lock);
    GThreadPool *pool = g_thread_pool_new(add_process, &merging, threads, TRUE, NULL);
    for (guint i = 0; i < run->processes->len; i++)
        g_thread_pool_push(pool, run->processes->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    g_mutex_clear(&merging.lock);
    g_hash_table_unref(merging.rows);

    put_in_order(totals);
    total_calls(totals);
    total_files(totals);
    total_labels(totals, samples);
    return totals;
}

void totals_free(struct totals *totals)
{
    g_ptr_array_unref(totals->unfinished);
    g_ptr_array_unref(totals->labels);
    g_ptr_array_unref(totals->files);
    g_ptr_array_unref(totals->sites);
    g_ptr_array_unref(totals->calls);
    g_ptr_array_unref(totals->rows);
    g_array_unref(totals->peers);
    stack_clear(&totals->system);
    g_free(totals->file_by_name);
    g_free(totals->processes);
    g_free(totals);
}
