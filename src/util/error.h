/* error.h - offline code returns its errors in a GError; only the command line prints them. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Sets `error` to one line that says what failed, where and why. Returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
