/* experiments.h - measures one row. Collective; false if any rank failed. No file is left. */
#pragma once
#include "bench/measure/repeat.h"
#include "bench/plan.h"

/* Reads and writes. */
bool measure_transfer(const struct measurement *row, const struct team *team,
                      const struct method *method, struct outcome *outcome);
/* Create, open, close and delete. */
bool measure_metadata(const struct measurement *row, const struct team *team,
                      const struct method *method, struct outcome *outcome);
