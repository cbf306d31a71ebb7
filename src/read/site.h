/* site.h - names the place in the user's program that made a call.
 *
 * A site is looked up on first use, so ask only for those that are shown. The results live as long
 * as the run. Threads may ask at once. A module that has changed or gone adds to run_problems. */
#pragma once
#include "read/run.h"

struct site_source {
    const char *text;     /* as site_text gives it */
    const char *file;     /* the source file's full path, or NULL */
    int64_t line;         /* 0 without `file` */
    const char *function; /* demangled, or NULL */
};

/* NULL for NULL. */
const struct site_source *site_source(const struct run *run, const struct site *site);
/* "solver.c:88", or a function's name, or "module+0x1f0"; NULL for NULL. */
const char *site_text(const struct run *run, const struct site *site);

/* For the reader: what a run remembers of its sites. */
struct site_names *site_names_new(void);
void site_names_free(struct site_names *names);
