/* scratch.h - a new folder for the benchmark's files, which goes however this process ends.
 *
 * Launchers follow an interrupt with SIGKILL as soon as one rank has gone, so a handler cannot be
 * relied on. A process in a session of its own removes the folder when this one has ended. */
#pragma once
#include "util/error.h"

/* Returns the absolute path of a new folder in `parent`, to be freed. One at a time. */
char *scratch_create(const char *parent, GError **error);
/* Returns when the folder has gone. Safe in a signal handler, and without a folder. */
void scratch_remove(void);
