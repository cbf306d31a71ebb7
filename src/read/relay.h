/* relay.h - all of a run's calls in order of start, read ahead by a thread of its own.
 *
 * Decoding and merging cost about as much as analysing, so the two go on side by side. */
#pragma once
#include "read/call.h"

struct batch {
    /* As a cursor gives them, except that an ancestor may come without its notes. */
    const struct call *const *calls;
    size_t count;
    double progress; /* the part of the run that has been read, from 0 to 1 */
};

struct relay;

struct relay *relay_start(const struct run *run);
/* Valid until the next is asked for. At the end it gives NULL, and the relay is freed. */
const struct batch *relay_next(struct relay *relay);
