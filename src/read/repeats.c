/* repeats.c - tells the runs in a trace apart.
 *
 * A family is all that one `sonde run` started. Families with one key are one run, but launchers
 * reuse keys: a family whose rank is taken already begins the next run. */
#include "read/private.h"

struct division {
    GPtrArray *runs;
    GHashTable *latest_by_key, *by_family;
};

struct gathering {
    GPtrArray *processes;
    GHashTable *ranks;
    int64_t launcher_size;
    int64_t last_realtime;
};

static void free_gathering(void *data)
{
    struct gathering *gathering = data;

    g_hash_table_unref(gathering->ranks);
    g_free(gathering);
}

static int compare_starts(const void *left, const void *right)
{
    const struct process_data *a = (*(struct process *const *)left)->data;
    const struct process_data *b = (*(struct process *const *)right)->data;

    if (a->first_realtime != b->first_realtime)
        return a->first_realtime < b->first_realtime ? -1 : 1;
    return a->stored->id < b->stored->id ? -1 : a->stored->id > b->stored->id;
}

static int64_t last_realtime_of(const struct process *process)
{
    const struct pulse *pulse = &process->data->pulse;

    if (process_has_ended(process))
        return process->data->status.end_realtime;
    return pulse->realtime && !pulse->next_within ? pulse->realtime : INT64_MAX;
}

static bool belongs_to(const struct process_data *first, const struct gathering *gathering)
{
    if (first->launcher_size != gathering->launcher_size)
        return false;
    if (first->launcher_rank >= 0)
        return !g_hash_table_contains(gathering->ranks, &first->launcher_rank);
    /* Without a launcher to number them, programs are of one run if they overlap in time. */
    return !*first->family || first->first_realtime <= gathering->last_realtime;
}

static struct gathering *place_family(struct division *division, struct process_data *first,
                                      GPtrArray *gatherings)
{
    struct gathering *gathering = g_hash_table_lookup(division->latest_by_key, first->run_key);

    if (!gathering || !belongs_to(first, gathering)) {
        gathering = g_new(struct gathering, 1);
        *gathering = (struct gathering){g_ptr_array_new_with_free_func(process_free),
                                        g_hash_table_new(g_int64_hash, g_int64_equal),
                                        first->launcher_size, INT64_MIN};
        g_ptr_array_add(gatherings, gathering);
        g_ptr_array_add(division->runs, gathering->processes);
        g_hash_table_insert(division->latest_by_key, (char *)first->run_key, gathering);
    }
    g_hash_table_add(gathering->ranks, &first->launcher_rank);
    if (*first->family)
        g_hash_table_insert(division->by_family, (char *)first->family, gathering);
    return gathering;
}

GPtrArray *divide_into_runs(GPtrArray *processes)
{
    g_autoptr(GPtrArray) gatherings = g_ptr_array_new_with_free_func(free_gathering);
    g_autoptr(GHashTable) latest_by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_family = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_process = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct division division = {g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                                latest_by_key, by_family};

    g_ptr_array_sort(processes, compare_starts);
    for (guint i = 0; i < processes->len; i++) {
        struct process *process = processes->pdata[i];
        struct process_data *data = process->data;
        struct gathering *gathering = g_hash_table_lookup(by_family, data->family);

        if (!gathering)
            gathering = g_hash_table_lookup(by_process, &data->forked_from);
        if (!gathering)
            gathering = place_family(&division, data, gatherings);
        g_hash_table_insert(by_process, &data->stored->id, gathering);
        g_ptr_array_add(gathering->processes, process);
        gathering->last_realtime = MAX(gathering->last_realtime, last_realtime_of(process));
    }
    return division.runs;
}
