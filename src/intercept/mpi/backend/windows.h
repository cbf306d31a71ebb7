/* windows.h - one-sided communication. A window is known by a communicator of its own. */
#pragma once
#include "intercept/mpi/backend/comms.h"

struct lineage window_create_begin(struct mpi_call *call, MPI_Comm comm);
void window_create_end(struct mpi_call *call, int code, struct lineage lineage,
                       const MPI_Win *made);
struct communicator *window_free_begin(struct mpi_call *call, const MPI_Win *handle);
void window_free_end(struct mpi_call *call, int code, struct communicator *window);

/* These end with send_end. An accumulation that fetches counts as a get. */
void put_begin(struct mpi_call *call, int64_t bytes, int rank, MPI_Win window);
void get_begin(struct mpi_call *call, int64_t bytes, int rank, MPI_Win window);

void fence_begin(struct mpi_call *call, MPI_Win window);
void target_sync_begin(struct mpi_call *call, int rank, MPI_Win window);
void window_sync_begin(struct mpi_call *call, MPI_Win window);
void window_test_begin(struct mpi_call *call, MPI_Win window);
/* Any other call on a window. */
void window_call_begin(struct mpi_call *call, MPI_Win window);
