/* rates.h - how fast a run moved data in its last few seconds. */
#pragma once
#include "analyze/pass.h"

/* Bytes per second in layers posix and stdio. */
struct file_rate {
    const struct name *path; /* NULL for the total */
    double read, written;
};

struct recent_rates {
    int64_t window; /* the nanoseconds before the end of the trace that the rates cover */
    struct file_rate total;
    GArray *files; /* fastest first; summary mode has the total only */
};

struct rates;

struct rates *rates_new(const struct run *run, int64_t window);
struct observer rates_observer(struct rates *rates);
/* The result lives as long as `rates`. */
const struct recent_rates *rates_finish(struct rates *rates);
void rates_free(struct rates *rates);
