/* flight.h - the time for which a library has POSIX AIO under way within one call.
 *
 * OMPIO submits its writes and then polls, so its system calls alone show almost no file access. */
#pragma once
#include "read/call.h"

struct flight {
    int64_t requests;
    int64_t until; /* the end of the latest call */
};

static inline bool kind_submits(const struct kind *kind)
{
    return kind->layer == LAYER_POSIX && kind->traits & TRAIT_NONBLOCKING;
}

/* Takes the calls inside in order. Returns the time in flight since the one before, up to this
 * one's end, that lies in no call. */
static inline int64_t flight_add(struct flight *flight, const struct call *call)
{
    int64_t time = 0;

    if (flight->requests > 0) {
        time = MAX(0, call->end - flight->until - call->time);
        for (const struct call *note = call->notes; note; note = note->notes)
            flight->requests -= note->kind->op == NOTE_DONE && note->kind->layer == LAYER_POSIX &&
                                flight->requests > 0;
    }
    flight->requests += kind_submits(call->kind) && !call_value(call, FIELD_ERROR, 0);
    flight->until = call->end;
    return time;
}
