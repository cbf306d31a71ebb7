/* mpe_misc.h - MPE's small helpers for MPI programs. */
#ifndef MPE_MISC_INCLUDED
#define MPE_MISC_INCLUDED

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Ranks run the code between these in rank order, `at_once` at a time. */
void MPE_Seq_begin(MPI_Comm comm, int at_once);
void MPE_Seq_end(MPI_Comm comm, int at_once);

/* This rank's block of the items 1 to n. Both bounds are inclusive. */
int MPE_Decomp1d(int n, int size, int rank, int *first, int *last);
void MPE_Comm_global_rank(MPI_Comm comm, int rank, int *world_rank);
void MPE_GetHostName(char *name, int length);
/* Appends standard output to a file. %d in its name stands for the world rank. */
void MPE_IO_Stdout_to_file(const char *name, int mode);

/* Reserves `count` tags on a private communicator: `comm` if it is one, else a new duplicate. */
int MPE_GetTags(MPI_Comm comm, int count, MPI_Comm *private_comm, int *first);
int MPE_ReturnTags(MPI_Comm private_comm, int first, int count);
int MPE_TagsEnd(void);

#ifdef __cplusplus
}
#endif

#endif
