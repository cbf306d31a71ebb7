/* charts.h - the run in equal steps of time: what processes were doing, and the bytes they moved.
 */
#pragma once
#include "analyze/totals.h"
#include "view/timeline/span.h"

enum { CHART_STEPS = 360 };

/* One process's part. */
struct profile {
    double steps_per_nanosecond;
    double time[CATEGORY_COUNT][CHART_STEPS];   /* in its first thread's outermost calls */
    double bytes[DIRECTION_COUNT][CHART_STEPS]; /* in layers posix and stdio */
};

/* Starts with what the process counted in summary mode. */
void profile_begin(struct profile *profile, const struct process *process);
void profile_add(struct profile *profile, const struct call *call, unsigned row);

struct charts *charts_new(const struct run *run);
void charts_free(struct charts *charts);
/* From any thread. */
void charts_add(struct charts *charts, const struct process *process,
                const struct profile *profile);
/* All processes together. */
json_t *charts_json(const struct charts *charts);
/* Varints: steps, rows, processes in a row; then bytes by row, direction and step. */
GString *charts_heat_map(const struct charts *charts);
