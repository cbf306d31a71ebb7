/* output.h - a difference between runs, as text or as JSON. */
#pragma once
#include <jansson.h>

#include "analyze/diff.h"

void diff_print(const struct diff *diff, bool all);
json_t *diff_json(const struct diff *diff);
