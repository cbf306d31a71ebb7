/* ranks.h - what the library asks of MPI, at times when that may be down. */
#pragma once
#include <mpi.h>
#include <stdbool.h>

/* Whether MPI is between its start and its end. */
static inline bool ranks_available(void)
{
    int initialized, finalized;

    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    return initialized && !finalized;
}

/* The world rank of the peer that a send to `rank` would reach, or MPI_UNDEFINED. */
static inline int ranks_in_world(MPI_Comm comm, int rank)
{
    MPI_Group peers, world;
    int inter, size, found = MPI_UNDEFINED;

    if (comm == MPI_COMM_NULL || !ranks_available())
        return found;
    PMPI_Comm_test_inter(comm, &inter);
    if (inter)
        PMPI_Comm_remote_group(comm, &peers);
    else
        PMPI_Comm_group(comm, &peers);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(peers, &size);
    if (rank >= 0 && rank < size)
        PMPI_Group_translate_ranks(peers, 1, &rank, world, &found);
    PMPI_Group_free(&peers);
    PMPI_Group_free(&world);
    return found;
}
