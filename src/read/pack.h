/* pack.h - copies a trace, with all its runs, into one smaller file. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

struct pack_result {
    int64_t bytes_before, bytes_after;
    int64_t damaged_blocks; /* left out; the packed trace shows them as missing */
};

/* The caller checks `out` for errors. */
bool pack_trace(const char *path, FILE *out, struct pack_result *result, GError **error);
