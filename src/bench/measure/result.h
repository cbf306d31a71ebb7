/* result.h - a row and its outcome as JSON. docs/bench.md describes the fields. */
#pragma once
#include <jansson.h>

#include "bench/measure/repeat.h"
#include "bench/plan.h"

/* The fields that say what is measured. */
json_t *result_describe(const struct measurement *row, const struct settings *settings);
/* Those and the figures. */
json_t *result_of(const struct measurement *row, const struct settings *settings,
                  const struct outcome *outcome);
/* The settings that all rows share. */
json_t *result_method(const struct settings *settings);
