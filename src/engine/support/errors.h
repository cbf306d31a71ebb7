/* errors.h - MPI's error classes and handlers. */
#pragma once
#include <mpi.h>

/* MPI_SUCCESS for 0. */
int error_class_of(int errno_value);

/* Calls the file's error handler if `error` is one, and returns it. */
static inline int raise_error(MPI_File handle, int error)
{
    if (error)
        PMPI_File_call_errhandler(handle, error);
    return error;
}
