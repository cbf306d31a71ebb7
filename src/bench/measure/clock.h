/* clock.h - rank 0's clock as seen from every rank: an offset and a drift. */
#pragma once
#include "bench/measure/team.h"

/* At local time `at`, rank 0's clock was ahead by `offset`, give or take `error`. */
struct clock_reading {
    double at, offset, error;
};

struct shared_clock {
    struct clock_reading first, latest;
    double drift; /* seconds of offset gained per second */
};

/* This process's own monotonic clock, in seconds. */
double clock_local(void);
double clock_shared(const struct shared_clock *clock);
/* Collective. Measures the offset anew, and the drift since the first time. */
void clock_synchronise(struct shared_clock *clock, const struct team *team);
