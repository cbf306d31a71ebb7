/* cursor.h - streams a run's calls in order of start, each with its end and its notes.
 *
 * Memory grows with the number of threads that are merged, not with the number of calls. Each
 * cursor belongs to one thread; several may read a run at once. Damage is skipped, and shows in
 * run_problems. Of a process in summary mode, a cursor gives only the unfinished calls. */
#pragma once
#include "read/call.h"

struct cursor;

#define TIME_BEGINNING INT64_MIN
#define TIME_END INT64_MAX

/* The calls of `count` processes that overlap the times `from` to `to`. Blocks outside that range
 * are not read. */
struct cursor *cursor_open(const struct process *const *processes, size_t count, int64_t from,
                           int64_t to);
/* Every call of the run. */
struct cursor *cursor_open_all(const struct run *run);
void cursor_close(struct cursor *cursor);

/* The next call, or NULL at the end. A parent comes before its children. The call, its notes and
 * its ancestors are valid until the next step; `parent` pointers stay equal among siblings. */
const struct call *cursor_next(struct cursor *cursor);
/* Lanes are numbered from 0 to below this. */
size_t cursor_lane_count(const struct cursor *cursor);
/* The part that has been read, from 0 to 1. */
double cursor_progress(const struct cursor *cursor);
