/* ledger.h - turns the time that single ranks lose into the time that the job loses.
 *
 * Ranks that wait for each other all run as long as the job does. So a cause costs the job what it
 * costs a typical rank, the median: its own time in it, plus its waiting for others who were. */
#pragma once
#include "read/run.h"

/* A rank with the processes that it started; or all processes outside MPI, together. */
struct actor {
    const struct process *process;
    uint32_t index;
    int rank; /* -1 outside MPI */
    struct team *team;
    /* Where the trace cannot show whom it waited for: at most how long it may have waited. */
    int64_t unseen_waiting;
    int64_t io_until; /* so that overlapping I/O of its threads counts once */
};

/* The actors of one MPI world. */
struct team {
    uint32_t index, first, size;
};

/* What one cause did to one actor. */
struct cell {
    uint32_t actor;
    int64_t own;    /* time in it */
    int64_t waited; /* for others who were in it */
    int64_t blamed; /* waiting that this actor caused */
    /* Of I/O only. */
    int64_t bytes, system_time;
    int64_t low, high,
        next; /* offsets: its first byte, its last, and where its last access ended */
    const struct name *path; /* its latest */
};

struct account {
    GHashTable *cells; /* by actor; NULL while empty */
};

struct ledger {
    struct actor *actors;
    struct actor **by_process;
    struct team *teams;
    uint32_t actor_count, team_count;
    bool blind; /* some actor has unseen_waiting */
};

struct ledger *ledger_new(const struct run *run);
void ledger_free(struct ledger *ledger);

static inline struct actor *ledger_actor(const struct ledger *ledger, const struct process *process)
{
    return ledger->by_process[process->index];
}

/* Made on first use. It keeps its address. */
struct cell *account_cell(struct account *account, const struct actor *actor);
/* Adds the cells, with their times multiplied by `weight`, to those of `sum`. */
void account_add(struct account *sum, const struct account *account, double weight);
/* An array of pointers to the cells, by actor, to be freed. */
GPtrArray *account_cells(const struct account *account);
void account_clear(struct account *account);

static inline int64_t account_size(const struct account *account)
{
    return account->cells ? g_hash_table_size(account->cells) : 0;
}

/* Nanoseconds. With an even number of ranks there are two medians. */
struct wall_time {
    double upper, lower;
};

struct wall_time ledger_wall_time(const struct ledger *ledger, const struct account *account);
