/* waits.h - finds who waited for whom, and charges the wait to what the late rank was doing.
 *
 * Each rank keeps its recent past as a few spans, each with the account that pays for keeping
 * others waiting then. A rank that waits copies the late rank's spans for that time, which is how
 * blame passes along a chain. */
#pragma once
#include "analyze/collectives.h"
#include "analyze/diagnosis/inquiry.h"
#include "analyze/diagnosis/timeline.h"

enum wait_kind { WAIT_LATE_SENDER, WAIT_LATE_RECEIVER, WAIT_COLLECTIVE, WAIT_LATE_ARRIVAL };

/* Waiting that is due to ranks that computed for longer before one call. What is due to their
 * longer I/O goes to the account of that activity instead. */
struct delay {
    enum wait_kind kind;
    struct place late; /* the call that came late */
    struct account account;
    int64_t count;
    /* Of the longest wait. */
    int64_t longest;
    struct place waiter, before; /* the work followed `before`; its kind may be NULL */
    const struct name *region, *path;
};

struct waits;

struct waits *waits_new(const struct inquiry *inquiry);
void waits_free(struct waits *waits);

/* Each outermost call, before the matchers see it. `operation` is NULL unless it is I/O. */
void waits_add_call(struct waits *waits, const struct call *call,
                    const struct operation *operation);
void waits_prefetch(struct waits *waits, const struct call *call);
void waits_add_message(struct waits *waits, const struct message *message);
/* Members wait for the last one of them. */
void waits_add_collective(struct waits *waits, const struct collective *collective);
/* Returns the struct delay, which live as long as `waits`. */
const GPtrArray *waits_finish(struct waits *waits);
