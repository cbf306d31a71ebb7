/* cache.h - keeps a run's archives from one viewing to the next.
 *
 * They go in the folder TRACE.view, else in the user's cache folder, else in temporary files.
 * Only the user's own files are used, and only while the trace and Sonde itself are unchanged. */
#pragma once
#include "read/run.h"
#include "view/index/archive.h"

/* With `keep` false, or for a job that is still running, nothing is read or left behind. */
struct cache *cache_open(const struct run *run, bool keep);
void cache_close(struct cache *cache);

/* NULL if it has no such archive that is still good. */
struct archive *cache_load(const struct cache *cache, const char *name);

typedef void archive_filler(struct archive *archive, const struct run *run);

/* Makes an archive in the first place that has room for it, so `fill` may run more than once. */
struct archive *cache_build(const struct cache *cache, const char *name, archive_filler *fill,
                            GError **error);
void cache_discard(const struct cache *cache, const char *name);
