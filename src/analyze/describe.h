/* describe.h - a trace's numbers in words, for any output. */
#pragma once
#include <jansson.h>

#include "read/run.h"

/* A short lower-case name for an annotation or note, such as "region" or "done"; else "call". */
const char *op_name(enum op op);

/* What the value of a reference field stands for: a text for names, kinds, sites, datatypes and
 * views, the index of a communicator, a list for a shape or group. JSON null if it is unknown. */
json_t *describe_reference(const struct process *process, int64_t id);

/* "0-3, 7" for rising ints. After `limit` runs it says how many more there are. To be freed. */
char *describe_ranks(const GArray *ranks, unsigned limit);
