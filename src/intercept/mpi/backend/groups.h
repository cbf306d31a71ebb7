/* groups.h - the world ranks of a group's members. Equal groups share one copy, which stays. */
#pragma once
#include <mpi.h>

#include "format/schema.h"
#include "intercept/mpi/backend/handles.h"

struct ranks {
    struct handle_item item;
    int64_t id; /* its DEF_GROUP */
    int size;
    int first, step; /* if there is no list */
    const int *list;
};

extern const struct ranks no_ranks;

const struct ranks *ranks_of_world(int size);
/* `world` may be MPI_GROUP_NULL, and then no member is known. */
const struct ranks *ranks_of_group(MPI_Group group, MPI_Group world);

/* A world rank, or an enum peer. */
static inline int ranks_peer(const struct ranks *ranks, int rank)
{
    if ((unsigned)rank < (unsigned)ranks->size)
        return ranks->list ? ranks->list[rank] : ranks->first + rank * ranks->step;
    if (rank == MPI_ANY_SOURCE)
        return PEER_ANY;
    return rank == MPI_PROC_NULL ? PEER_NULL : PEER_OUTSIDE;
}
