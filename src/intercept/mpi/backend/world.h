/* world.h - the start and the end of MPI in a process, by MPI_Init or by sessions. */
#pragma once
#include "intercept/mpi/backend/call.h"

/* The group that world ranks refer to, or MPI_GROUP_NULL. Give it to group_release. */
MPI_Group world_group(void);
void group_release(MPI_Group group);

void init_begin(struct mpi_call *call);
void init_end(struct mpi_call *call, int code);
void finalize_begin(struct mpi_call *call);
void finalize_end(struct mpi_call *call, int code);

#ifdef MPI_SESSION_NULL
void session_init_end(struct mpi_call *call, int code, const MPI_Session *session);
void session_finalize_begin(struct mpi_call *call, const MPI_Session *session);
void session_finalize_end(struct mpi_call *call, int code);
#endif

void abort_begin(struct mpi_call *call, MPI_Comm comm, int exit_code);
void control_begin(struct mpi_call *call, int level);
void control_end(struct mpi_call *call, int code, int level);
