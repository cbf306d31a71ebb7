/* repeat.h - repeats an experiment, with all ranks starting together, until it has converged. */
#pragma once
#include "bench/measure/clock.h"
#include "bench/settings.h"

/* Each step is collective, and reports a failure with team_fail. Only `timed` is measured. */
struct experiment {
    void (*prepare)(void *state);
    void (*timed)(void *state);
    void (*finish)(void *state);
    void *state;
    int64_t requests; /* in one call of `timed` */
};

struct method {
    const struct settings *settings;
    enum start start;
    struct shared_clock *clock;
    double row_deadline, run_deadline; /* on rank 0's own clock */
};

/* Complete on rank 0 alone. */
struct outcome {
    GArray *samples; /* of double: the slowest rank's seconds per request */
    enum start start;
    int late;              /* repetitions that were dropped because a rank missed the start */
    double first_ended_at; /* the first repetition, on the local clock */
    bool converged;
    bool cached; /* reads could be served from memory */
};

/* Collective. False if any rank failed. */
bool repeat(const struct team *team, const struct method *method,
            const struct experiment *experiment, struct outcome *outcome);
