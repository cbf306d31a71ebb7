#include "analyze/match/roster.h"

struct roster {
    const struct run *run;
    GHashTable *by_rank;
};

static void *rank_key(int world, int rank)
{
    /* The world lies in the high half, and shifts the low half, which alone is hashed. */
    return GSIZE_TO_POINTER((uint64_t)world << 32 | (uint32_t)(rank + world * 65599U));
}

struct roster *roster_new(const struct run *run)
{
    struct roster *roster = g_new(struct roster, 1);

    roster->run = run;
    roster->by_rank = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];

        if (process->rank >= 0)
            g_hash_table_insert(roster->by_rank, rank_key(process->world, process->rank), process);
    }
    return roster;
}

void roster_free(struct roster *roster)
{
    g_hash_table_unref(roster->by_rank);
    g_free(roster);
}

const struct process *roster_find(const struct roster *roster, int world, int rank)
{
    return g_hash_table_lookup(roster->by_rank, rank_key(world, rank));
}

static void add_group(const struct roster *roster, int world, const struct group *group,
                      GPtrArray *members)
{
    const GPtrArray *processes = roster->run->processes;

    /* A group may claim millions of members who left no trace. */
    if (group && (guint)group->size > processes->len) {
        for (guint i = 0; i < processes->len; i++) {
            struct process *process = processes->pdata[i];

            if (process->world == world && group_rank_of(group, process->rank) >= 0)
                g_ptr_array_add(members, process);
        }
        return;
    }
    for (int i = 0; group && i < group->size; i++) {
        const struct process *process = roster_find(roster, world, group_world_rank(group, i));

        if (process)
            g_ptr_array_add(members, (void *)process);
    }
}

GPtrArray *roster_members(const struct roster *roster, const struct comm *comm)
{
    GPtrArray *members = g_ptr_array_new();

    add_group(roster, comm->world, comm->group, members);
    add_group(roster, comm->world, comm->other_group, members);
    return members;
}
