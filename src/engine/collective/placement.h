/* placement.h - chooses a file's aggregators. Knows nothing of MPI. */
#pragma once
#include "engine/hints/hints.h"

/* `names` holds each rank's host name, `name_size` bytes apart. Fills `aggregators`, which has room
 * for all ranks, and sets cb_nodes and cb_config_list in `hints` to what is in effect. Returns the
 * number of hosts, or 0 when memory runs out. */
int place_aggregators(const char *names, size_t name_size, int ranks, struct hints *hints,
                      int *aggregators);
