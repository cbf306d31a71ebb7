/* pass.h - one reading of a run's calls, shared by every analysis that wants them. */
#pragma once
#include "read/call.h"

struct observer {
    void *state;
    /* Each call in order of start; valid until it returns. See relay.h. */
    void (*call)(void *state, const struct call *call);
};

/* Shows every call to each observer, in the order given, with a progress line. */
void pass_run(const struct run *run, const struct observer *observers, size_t count);
/* With many processes, `scout` gets most calls a little earlier, to prefetch what they will need.
 */
void pass_run_scouted(const struct run *run, const struct observer *observers, size_t count,
                      const struct observer *scout);
