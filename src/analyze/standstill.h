/* standstill.h - where each rank was when a trace ends before its job does. */
#pragma once
#include "read/run.h"

enum job_state {
    JOB_PROGRESSING, /* calls were finishing until the end of the trace */
    JOB_STALLED,     /* none had finished for a long time, though no cycle explains it */
    JOB_DEADLOCKED,
};

enum whereabouts {
    IN_CALL,
    POLLING,       /* its latest calls are polls that found nothing */
    BETWEEN_CALLS, /* in its own code; `kind` and `site` are of its latest call, if any */
    ENDED,
};

/* How a rank brought its job down. */
enum death { DEATH_KILLED, DEATH_ABORTED, DEATH_EXITED };

/* Ranks, or processes without a rank, that are at the same place. */
struct rank_group {
    enum whereabouts where;
    const struct kind *kind;  /* the call that the program made */
    const struct kind *inner; /* the innermost call in progress within that, or NULL */
    const struct site *site;
    const struct name *path; /* if all share one */
    GPtrArray *processes;    /* by rank */
    GArray *awaited;         /* ints, ascending: the ranks that they wait for, where known */
    int64_t since;           /* when the first of them got there */
    bool odd;                /* a minority, or those whom the rest wait for in vain */
};

struct standstill {
    enum job_state state;
    GPtrArray *groups;                   /* largest first */
    int64_t last_progress;               /* when a call last finished anywhere */
    const struct process *first_stopped; /* the one whose progress ended first; may be NULL */
    int64_t first_stopped_at;
    const struct process *first_died; /* the rank whose end was the job's, or NULL if none shows */
    int64_t first_died_at;
    enum death death;
};
