/* files.h - MPI-IO calls. */
#pragma once
#include "intercept/mpi/backend/comms.h"
#include "intercept/mpi/backend/datatypes.h"

struct file {
    struct handle_item item;
    MPI_File handle;
    int64_t path, comm;
    struct view view;
    bool sequential; /* it has no individual pointer */
    /* Of the individual pointer, in etypes, or -1 to ask the library. It is followed here because
     * ROMIO's answer takes time in proportion to the position. */
    _Atomic int64_t position;
    struct operation split; /* the split collective in progress, if its id is not 0 */
};

/* Call when an access has moved less than it asked for: libraries differ in where that leaves the
 * pointer. Harmless if the file has been closed since. */
static inline void file_lose_position(struct file *file)
{
    atomic_store_explicit(&file->position, -1, memory_order_relaxed);
}

void open_begin(struct mpi_call *call, struct file *file, MPI_Comm comm, const char *name, int mode,
                MPI_Info info);
void open_end(struct mpi_call *call, int code, struct file *file, const char *name,
              const MPI_File *handle);
void close_begin(struct mpi_call *call, const MPI_File *handle);
void close_end(struct mpi_call *call, int code);
void delete_begin(struct mpi_call *call, const char *name, MPI_Info info);

/* `offset` is NULL for calls that use a file pointer. */
void access_begin(struct mpi_call *call, enum op op, MPI_File handle, const MPI_Offset *offset,
                  int64_t count, MPI_Datatype type);
void access_end(struct mpi_call *call, int code, bool moves_pointer);
void split_finish_begin(struct mpi_call *call, MPI_File handle);
void split_finish_end(struct mpi_call *call, int code);

void seek_begin(struct mpi_call *call, MPI_File handle, MPI_Offset offset, int whence);
void seek_end(struct mpi_call *call, int code, MPI_Offset offset, int whence);
void set_view_begin(struct mpi_call *call, MPI_File handle, const struct view *view, MPI_Info info);
void set_view_end(struct mpi_call *call, int code, const struct view *view);
void set_info_begin(struct mpi_call *call, MPI_File handle, MPI_Info info);
void set_info_end(struct mpi_call *call, int code);

/* These end with call_end_with and their answer. */
void get_size_begin(struct mpi_call *call, MPI_File handle);
void get_position_begin(struct mpi_call *call, MPI_File handle);

void resize_begin(struct mpi_call *call, MPI_File handle, MPI_Offset size);
void sync_begin(struct mpi_call *call, MPI_File handle);
void set_atomicity_begin(struct mpi_call *call, MPI_File handle, int atomic);
/* Any other call on a file. */
void file_call_begin(struct mpi_call *call, MPI_File handle);
