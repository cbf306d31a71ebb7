/* timeline.h - one rank's recent past, kept so as to explain why it is late. */
#pragma once
#include "analyze/diagnosis/activities.h"

enum { SPANS = 8, IO_SLOTS = 4 };

struct place {
    const struct kind *kind;
    const struct site *site;
};

/* The account pays for whoever waits for this rank between these times. */
struct span {
    int64_t start, end;
    struct account *account;
    bool ordinary; /* work such as the others did too */
};

struct io_slot {
    struct io_activity *activity;
    int64_t time;
};

/* What the rank has done since its past was last laid out in spans. */
struct stretch {
    int64_t start;
    int64_t in_calls, in_io;
    struct place before_work; /* the call that most of its computing followed, by a running vote */
    int64_t lead;             /* of that call in the vote */
    struct io_slot io[IO_SLOTS]; /* its costliest activities */
};

/* The latest period in which the rank did any computing. */
struct work {
    int64_t start, computing;
};

struct timeline {
    const struct actor *actor;
    /* The call that it is in or made last, which is not yet part of the stretch. */
    struct place call;
    int64_t call_start, call_end, call_time;
    struct operation operation;
    const struct name *region;
    int64_t region_end;

    struct stretch stretch;
    struct work work;
    unsigned span_count; /* ever; they go round */
    struct span spans[SPANS];
};

/* Anything shorter than these nanoseconds is the latency of a message. */
enum { LEAST_WAIT = 20000 };

/* Adds the rank's latest call to its stretch. */
void timeline_close_call(struct timeline *timeline);
/* Adds the time from the end of that call to the start of the next. */
void timeline_add_gap(struct timeline *timeline, int64_t until);
/* Begins a new stretch. */
void timeline_restart(struct timeline *timeline, int64_t time);
/* Forgets the past: all ranks are level, so nothing before this time can make one late. */
void timeline_level(struct timeline *timeline, int64_t time);

int64_t timeline_computing(const struct timeline *timeline, int64_t until);

/* Lays out the past of a rank that came at `time`, `by` later than `punctual`. Going back from that
 * time, a wait is explained by the I/O that it did beyond the other's, by its computing beyond the
 * other's, by its own waits, and last by the rest of its computing. Time in MPI calls is nobody's
 * fault. `computing` pays for the computing, unless it is NULL. Returns its share of `by`. */
int64_t timeline_explain(struct timeline *late, const struct timeline *punctual, int64_t time,
                         int64_t by, struct account *computing);
/* Charges a wait to the late rank's spans, which become the waiter's too. */
void timeline_wait(struct timeline *waiter, const struct timeline *late, int64_t from, int64_t to);
