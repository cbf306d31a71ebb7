/* site.h - names the place in the user's program that made a call. */
#pragma once
#include "read/run.h"

/* "solver.c:88", or a function's name, or "module+0x1f0"; NULL for NULL. The text lives as long as
 * the run. It is worked out on first use, so ask only for sites that are shown. Thread-safe. */
const char *site_text(const struct run *run, const struct site *site);
