/* file_texts.h - the name, access mode and hints of an MPI file, as values of fields. */
#pragma once
#include <mpi.h>
#include <stdint.h>

/* Without a leading file system such as "nfs:". Whether it is one may only show once the file
 * exists, so ask again after opening it. */
int64_t file_path(const char *name);
/* Such as "MPI_MODE_WRONLY|MPI_MODE_CREATE nfs:". */
int64_t file_mode(const char *name, int mode);

/* 0 if there are none. */
int64_t hints_given(MPI_Info info);
int64_t hints_in_effect(MPI_File file);
