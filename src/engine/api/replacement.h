/* replacement.h - the engine's versions of the MPI_File_ functions, as tables. */
#pragma once
#include <mpi.h>
#include <stddef.h>

struct replacement {
    const char *name; /* null after the last */
    void *function;
    void **real; /* where the library's own goes, if not into `library` */
};

extern const struct replacement data_replacements[], control_replacements[];

/* Calls the file's error handler if `error` is one, and returns it. */
static inline int raise_error(MPI_File handle, int error)
{
    if (error)
        PMPI_File_call_errhandler(handle, error);
    return error;
}
