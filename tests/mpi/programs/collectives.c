/* Collectives and one-sided calls, on three ranks. */
#include "expect.h"

static const int counts[] = {1, 2, 3}, places[] = {0, 10, 20};

/* In `comm`, rank 0 is world rank 2. */
static void rooted(MPI_Comm comm)
{
    int root = rank == 2, own = counts[2 - rank];
    MPI_Datatype root_type = root ? MPI_INT : BAD_TYPE, leaf_type = root ? BAD_TYPE : MPI_INT;
    const int *root_counts = root ? counts : BAD_LIST;

    EXPECT(MPI_Bcast(in, 5, MPI_INT, 0, comm), "root=2 bytes=%d received=%d", 20 * root,
           20 * !root);
    EXPECT(MPI_Reduce(root ? MPI_IN_PLACE : out, in, 2, MPI_INT, MPI_SUM, 0, comm),
           "root=2 bytes=8 received=%d", 8 * root);
    EXPECT(MPI_Gather(out, 2, MPI_INT, in, 2, root_type, 0, comm), "bytes=8 received=%d",
           24 * root);
    EXPECT(MPI_Gatherv(root ? MPI_IN_PLACE : out, own, leaf_type, in, root_counts, places,
                       root_type, 0, comm),
           "bytes=%d received=%d", 4 * own, 24 * root);
    EXPECT(MPI_Scatter(out, 2, root_type, root ? MPI_IN_PLACE : in, 2, leaf_type, 0, comm),
           "bytes=%d received=8", 24 * root);
    EXPECT(MPI_Scatterv(out, root_counts, places, root_type, in, own, MPI_INT, 0, comm),
           "bytes=%d received=%d", 24 * root, 4 * own);
}

static void unrooted(void)
{
    int own = counts[rank], owns[] = {own, own, own}, ones[] = {1, 1, 1}, bytes[] = {0, 16, 32};
    MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Request request;

    EXPECT(MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, WORLD), "bytes=12 received=12");
    EXPECT(MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD), "bytes=4 received=4");
    EXPECT(MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, WORLD), "bytes=4 received=%d", rank ? 4 : 0);
    EXPECT(MPI_Allgather(MPI_IN_PLACE, 9, BAD_TYPE, in, 2, MPI_INT, WORLD), "bytes=8 received=24");
    EXPECT(MPI_Allgatherv(out, own, MPI_INT, in, counts, places, MPI_INT, WORLD),
           "bytes=%d received=24", 4 * own);
    EXPECT(MPI_Alltoall(MPI_IN_PLACE, 9, BAD_TYPE, in, 2, MPI_INT, WORLD), "bytes=24 received=24");
    EXPECT(MPI_Alltoallv(out, counts, places, MPI_INT, in, owns, places, MPI_INT, WORLD),
           "bytes=24 received=%d", 12 * own);
    EXPECT(MPI_Alltoallw(out, ones, bytes, types, in, ones, bytes, own_types, WORLD),
           "bytes=7 received=%d", 3 << rank);
    EXPECT(MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD), "bytes=24 received=%d",
           4 * own);
    EXPECT(MPI_Ireduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD, &request),
           "bytes=24 received=8");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Ireduce_scatter_block}");
}

static void neighbors(void)
{
    int periodic = 0, next = (rank + 1) % 3, previous = (rank + 2) % 3, sides = rank == 1 ? 2 : 1;
    int weight = 1;
    MPI_Comm line, ring;

    EXPECT(MPI_Cart_create(WORLD, 1, &size, &periodic, 0, &line), "comm=0");
    EXPECT(MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line), "bytes=%d received=%d",
           8 * sides, 8 * sides);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &weight, 1, &next, &weight, MPI_INFO_NULL,
                                   0, &ring);
    EXPECT(MPI_Neighbor_alltoallv(out, &counts[rank], places, MPI_INT, in, &counts[previous],
                                  places, MPI_INT, ring),
           "bytes=%d received=%d", 4 * counts[rank], 4 * counts[previous]);
}

/* World ranks 0 and 2 face rank 1. */
static void between_groups(void)
{
    int alone = rank == 1, root = alone ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm half, inter, copy, merged;
    MPI_Request request;

    MPI_Comm_split(WORLD, alone, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, !alone, 7, &inter);
    MPI_Comm_idup(inter, &copy, &request);
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Comm_idup}");
    EXPECT(MPI_Gather(out, 2, MPI_INT, in, 2, MPI_INT, root, copy), "root=%d bytes=%d received=%d",
           rank ? 2 : -2, 8 * alone, 8 * (rank == 2));
    EXPECT(MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, inter), "bytes=4 received=%d",
           alone ? 8 : 4);
    if (alone)
        EXPECT(MPI_Send(out, 1, MPI_INT, 1, 1, copy), "peer=2");
    else if (rank == 2)
        EXPECT(MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 1, copy, NO_STATUS), "peer=1");

    /* Its members are 0, 2 and 1, which is no single run of ranks. */
    MPI_Intercomm_merge(inter, alone, &merged);
    EXPECT(MPI_Bcast(in, 1, MPI_INT, 2, merged), "root=1");
}

/* Ranks 0 and 1 make a communicator that rank 2 knows nothing of, and then all make one. */
static void subgroup(void)
{
    MPI_Group world, pair;
    MPI_Comm comm;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){1, 0}, &pair);
    if (rank < 2) {
        MPI_Comm_create_group(WORLD, pair, 0, &comm);
        MPI_Sendrecv(out, 1, MPI_INT, rank, 2, in, 1, MPI_INT, rank, 2, comm, NO_STATUS);
    }
    MPI_Comm_create(WORLD, pair, &comm);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Sendrecv(out, 1, MPI_INT, (rank + 1) % 3, 3, in, 1, MPI_INT, (rank + 2) % 3, 3, comm,
                 NO_STATUS);
}

static void one_sided(MPI_Comm reversed)
{
    int *memory;
    MPI_Request request;
    MPI_Win window;

    EXPECT(MPI_Win_allocate(4096, 4, MPI_INFO_NULL, reversed, &memory, &window), "");
    EXPECT(MPI_Win_fence(0, window), "");
    EXPECT(MPI_Put(out, 3, MPI_INT, 0, 4 * rank, 3, MPI_INT, window), "peer=2 bytes=12");
    EXPECT(MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window), "peer=-2 bytes=0");
    EXPECT(MPI_Get(in, 2, MPI_INT, 2, 0, 2, MPI_INT, window), "peer=0 bytes=8");
    EXPECT(MPI_Accumulate(out, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window), "peer=1 bytes=4");
    EXPECT(MPI_Win_fence(MPI_MODE_NOSUCCEED, window), "");
    EXPECT(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window), "peer=2");
    EXPECT(
        MPI_Get_accumulate(NULL, 0, MPI_INT, in, 5, MPI_INT, 0, 0, 5, MPI_INT, MPI_NO_OP, window),
        "peer=2 bytes=20");
    EXPECT(MPI_Fetch_and_op(out, &in[8], MPI_INT, 0, 30, MPI_SUM, window), "peer=2 bytes=4");
    EXPECT(MPI_Rget(&in[16], 4, MPI_INT, 0, 40, 4, MPI_INT, window, &request), "bytes=16");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Rget}");
    EXPECT(MPI_Win_unlock(0, window), "peer=2");
    EXPECT(MPI_Win_free(&window), "");
}

int main(int argc, char **argv)
{
    MPI_Comm reversed;

    MPI_Init(&argc, &argv);
    expect_start(WORLD);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    rooted(reversed);
    unrooted();
    neighbors();
    between_groups();
    subgroup();
    one_sided(reversed);
    return MPI_Finalize();
}
