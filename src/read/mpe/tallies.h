/* tallies.h - MPE's states in summary mode, which counts events by id and cannot pair them.
 *
 * It keeps the sum of each id's ticks. However starts and ends pair up, a state's total time is the
 * sum of its ends less the sum of its starts. */
#pragma once
#include "read/mpe/roles.h"
#include "read/tally.h"

struct event_tally {
    struct tally tally;
    const struct role *role;
    uint64_t tick_sum; /* modulo 2^64 */
    uint64_t first_tick, last_tick;
};

/* Takes the struct event_tally of one stream out of `events`, and appends the tallies of its states
 * and single events. A state whose starts and ends do not add up stays a count of its starts. */
void mpe_add_tallies(GArray *tallies, GArray *events);
