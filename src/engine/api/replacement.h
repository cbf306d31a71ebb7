/* replacement.h - the engine's versions of the MPI_File_ functions, as tables. */
#pragma once
#include <stddef.h>

struct replacement {
    const char *name; /* null after the last */
    void *function;
    void **real; /* where the library's own goes, if not into `library` */
};

extern const struct replacement data_replacements[], control_replacements[];
