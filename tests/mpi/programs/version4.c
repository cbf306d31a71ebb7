/* What MPI 4 added, on two ranks: sessions, persistent collectives, partitions and large counts. */
#include "expect.h"

#ifdef MPI_SESSION_NULL
static int other;

static void persistent_collective(MPI_Comm comm)
{
    MPI_Request request;

    EXPECT(MPI_Allreduce_init(out, in, 3, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &request),
           "asked=12 bytes=None received=0");
    for (int i = 0; i < 2; i++) {
        EXPECT(MPI_Start(&request), "{origin=MPI_Allreduce_init}");
        EXPECT(MPI_Wait(&request, NO_STATUS), "{bytes=12 received=12}");
    }
    MPI_Request_free(&request);
}

static void exchange(MPI_Comm comm)
{
    MPI_Request request;

    EXPECT(MPI_Isendrecv(out, 2, MPI_INT, other, 3, in, 2, MPI_INT, other, 3, comm, &request),
           "peer=%d bytes=8", other);
    EXPECT(MPI_Wait(&request, NO_STATUS), "{peer=%d tag=3 bytes=8}", other);
}

/* Open MPI 5.0 has no large counts, and its partitioned calls crash in a session. */
#ifndef OPEN_MPI
static void partitioned(MPI_Comm comm)
{
    MPI_Request request;

    if (rank == 0)
        EXPECT(MPI_Psend_init(out, 4, 5, MPI_INT, 1, 2, comm, MPI_INFO_NULL, &request), "asked=80");
    else
        EXPECT(MPI_Precv_init(in, 4, 5, MPI_INT, 0, 2, comm, MPI_INFO_NULL, &request), "asked=80");
    EXPECT(MPI_Start(&request), "{peer=%d tag=2}", other);
    if (rank == 0)
        EXPECT(MPI_Pready_range(0, 3, request), "");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{peer=%d bytes=80}", other);
    MPI_Request_free(&request);
}

static void large_counts(MPI_Comm comm)
{
    MPI_Count counts[] = {1, 2}, sizes[] = {4, 6}, part[] = {2, 3}, starts[] = {2 * rank, 1};
    MPI_Aint places[] = {0, 8};
    MPI_Datatype block;

    EXPECT(MPI_Sendrecv_c(out, 2, MPI_INT, other, 4, in, 9, MPI_INT, other, 4, comm, NO_STATUS),
           "bytes=8 received=8");
    EXPECT(MPI_Allgatherv_c(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, comm),
           "bytes=%d received=12", 4 * (rank + 1));
    MPI_Type_create_subarray_c(2, sizes, part, starts, MPI_ORDER_C, MPI_INT, &block);
    MPI_Type_commit(&block);
#ifndef MPI_ABI /* There the library crashes on a null file. */
    EXPECT(MPI_File_write_at_c(MPI_FILE_NULL, 0, out, 1, block, NO_STATUS),
           "error=MPI_ERR_FILE asked=24 'datatype=subarray(2, [4 6], [2 3], [%d 1], C, MPI_INT)'",
           2 * rank);
#endif
    MPI_Type_free(&block);
}
#endif

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;

    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    expect_start(comm);
    other = 1 - rank;
    persistent_collective(comm);
    exchange(comm);
#ifndef OPEN_MPI
    partitioned(comm);
    large_counts(comm);
#endif
    MPI_Comm_free(&comm);
    return MPI_Session_finalize(&session);
}
#endif
