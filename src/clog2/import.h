/* import.h - turns a CLOG2 log into a trace, as if the program had been linked with Sonde's MPE. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "util/error.h"

struct clog2_source {
    const char *name;
    const void *bytes;
    size_t size;
    int64_t modified; /* seconds since 1970; the log itself has no date */
};

struct clog2_imported {
    int64_t events, message_ends;
    int64_t damaged_blocks;
    int64_t strays; /* records of a rank or thread that the log cannot have */
    bool cut_short;
};

/* The error flag of `trace` tells whether writing failed. */
bool clog2_import(const struct clog2_source *source, FILE *trace, struct clog2_imported *result,
                  GError **error);
