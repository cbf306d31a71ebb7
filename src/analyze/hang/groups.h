/* groups.h - puts together the ranks that are at the same place. */
#pragma once
#include "analyze/hang/graph.h"
#include "analyze/hang/positions.h"

/* Sets `groups`, `last_progress` and who stopped first. */
void groups_form(struct standstill *standstill, const struct run *run,
                 const struct positions *positions, const struct graph *graph);
