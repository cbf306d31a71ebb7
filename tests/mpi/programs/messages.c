/* Point-to-point calls in every mode, on two ranks. Each message has a tag of its own. */
#include "expect.h"

static int other;

static void blocking(MPI_Comm reversed)
{
    static char buffer[4096];
    MPI_Request request;

    MPI_Buffer_attach(buffer, sizeof buffer);
    EXPECT(MPI_Bsend(out, 3, MPI_INT, rank, 1, reversed), "peer=%d tag=1 bytes=12", other);
    EXPECT(MPI_Recv(in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, NO_STATUS),
           "peer=%d tag=1 asked=400 bytes=12", other);
    EXPECT(MPI_Irecv(in, 9, MPI_INT, other, 2, WORLD, &request), "peer=%d asked=36", other);
    MPI_Barrier(WORLD);
    EXPECT(MPI_Rsend(out, 2, MPI_INT, other, 2, WORLD), "bytes=8");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Irecv peer=%d tag=2 bytes=8}", other);
    if (rank == 0)
        EXPECT(MPI_Ssend(NULL, 0, MPI_INT, 1, 3, WORLD), "peer=1 bytes=0 comm=0");
    else
        EXPECT(MPI_Recv(in, 1, MPI_INT, 0, 3, WORLD, NO_STATUS), "peer=0 bytes=0");

    EXPECT(MPI_Sendrecv(out, rank + 1, MPI_INT, rank, 4, in, 9, MPI_INT, MPI_ANY_SOURCE,
                        MPI_ANY_TAG, reversed, NO_STATUS),
           "peer=%d tag=4 bytes=%d source=%d recv_tag=4 received=%d", other, 4 * (rank + 1), other,
           4 * (other + 1));
    EXPECT(MPI_Sendrecv_replace(in, 5, MPI_INT, other, 5, other, 5, WORLD, NO_STATUS),
           "bytes=20 received=20");
    EXPECT(MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 6, WORLD), "peer=-2 bytes=0");
    EXPECT(MPI_Recv(in, 5, MPI_INT, MPI_PROC_NULL, 6, WORLD, NO_STATUS), "peer=-2 bytes=0");
}

/* These sends are complete at once, so they all get the same handle. */
static void shared_handles(void)
{
    enum { MANY = 300 };
    MPI_Request sends[3], many[2 * MANY];

    for (int i = 0; i < 3; i++)
        EXPECT(MPI_Isend(out, i + 1, MPI_INT, other, 10 + i, WORLD, &sends[i]), "tag=%d", 10 + i);
    for (int i = 0; i < 3; i++)
        EXPECT(MPI_Recv(in, 9, MPI_INT, other, 10 + i, WORLD, NO_STATUS), "tag=%d", 10 + i);
    for (int i = 0; i < 3; i++)
        EXPECT(MPI_Wait(&sends[(i + 2) % 3], NO_STATUS), "{tag=%d}", 10 + (i + 2) % 3);

    for (int i = 0; i < MANY; i++) {
        MPI_Request moved;

        EXPECT(MPI_Isend(out, 1, MPI_INT, other, 1000 + i, WORLD, &moved), "tag=%d", 1000 + i);
        many[i] = moved;
        EXPECT(MPI_Irecv(&in[i], 1, MPI_INT, other, MPI_ANY_TAG, WORLD, &many[MANY + i]), "tag=-1");
    }
    MPI_Waitall(2 * MANY, many, NO_STATUSES);
    fputs("MPI_Waitall", expected);
    for (int i = 0; i < 2 * MANY; i++)
        fprintf(expected, " {tag=%d bytes=4}", 1000 + i % MANY);
    fputc('\n', expected);
}

static void post(MPI_Request *requests, int tag)
{
    requests[0] = MPI_REQUEST_NULL;
    EXPECT(MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[1]), "peer=-1");
    EXPECT(MPI_Send(out, 1, MPI_INT, other, tag, WORLD), "tag=%d", tag);
}

static void completions(void)
{
    MPI_Request requests[2];
    int flag, index, count, indices[2];

    post(requests, 20);
    EXPECT(MPI_Waitany(2, requests, &index, NO_STATUS), "{peer=%d tag=20 bytes=4}", other);
    post(requests, 21);
    EXPECT(MPI_Waitsome(2, requests, &count, indices, NO_STATUSES), "{tag=21 bytes=4}");
    post(requests, 22);
    EXPECT_POLL(MPI_Test(&requests[1], &flag, NO_STATUS), flag, "{tag=22 bytes=4}");
    post(requests, 23);
    EXPECT_POLL(MPI_Testany(2, requests, &index, &flag, NO_STATUS), flag, "{tag=23 bytes=4}");
    post(requests, 24);
    EXPECT_POLL(MPI_Testall(2, requests, &flag, NO_STATUSES), flag, "{tag=24 bytes=4}");
    post(requests, 25);
    EXPECT_POLL(MPI_Testsome(2, requests, &count, indices, NO_STATUSES), count, "{tag=25}");
    post(requests, 26);
    EXPECT_POLL(MPI_Request_get_status(requests[1], &flag, NO_STATUS), flag, "{tag=26 bytes=4}");
    EXPECT(MPI_Wait(&requests[1], NO_STATUS), "");

    EXPECT(MPI_Irecv(in, 9, MPI_INT, other, 27, WORLD, requests), "tag=27");
    for (int i = 0; i < 1000; i++)
        MPI_Test(requests, &flag, NO_STATUS);
    EXPECT(MPI_Cancel(requests), "");
    EXPECT(MPI_Wait(requests, NO_STATUS), "{tag=27 cancelled=1 bytes=0}");
}

static void persistent(void)
{
    MPI_Request requests[2];

    EXPECT(MPI_Ssend_init(out, 6, MPI_INT, other, 30, WORLD, &requests[0]), "asked=24 bytes=None");
    EXPECT(MPI_Recv_init(in, 9, MPI_INT, MPI_ANY_SOURCE, 30, WORLD, &requests[1]), "asked=36");
    for (int i = 0; i < 3; i++) {
        EXPECT(MPI_Startall(2, requests), "{origin=MPI_Ssend_init peer=%d} {peer=-1}", other);
        EXPECT(MPI_Waitall(2, requests, NO_STATUSES), "{bytes=24} {peer=%d bytes=24}", other);
    }
    EXPECT(MPI_Waitall(2, requests, NO_STATUSES), "");
    EXPECT(MPI_Request_free(&requests[0]), "");
    EXPECT(MPI_Request_free(&requests[1]), "");
}

static void probes(void)
{
    MPI_Message message;
    MPI_Request request;
    int flag;

    for (int tag = 40; tag < 42; tag++)
        EXPECT(MPI_Bsend(out, 7, MPI_INT, other, tag, WORLD), "tag=%d", tag);
    EXPECT(MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, NO_STATUS), "peer=%d tag=40", other);
    EXPECT_POLL(MPI_Iprobe(other, 41, WORLD, &flag, NO_STATUS), flag, "tag=41");
    EXPECT(MPI_Mprobe(MPI_ANY_SOURCE, 40, WORLD, &message, NO_STATUS), "peer=%d", other);
    EXPECT(MPI_Mrecv(in, 9, MPI_INT, &message, NO_STATUS), "peer=%d tag=40 bytes=28", other);
    EXPECT_POLL(MPI_Improbe(other, MPI_ANY_TAG, WORLD, &flag, &message, NO_STATUS), flag, "tag=41");
    EXPECT(MPI_Imrecv(in, 9, MPI_INT, &message, &request), "peer=%d tag=41", other);
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Imrecv bytes=28}");
    EXPECT(MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, NO_STATUS), "peer=-2");
    EXPECT(MPI_Mrecv(in, 9, MPI_INT, &message, NO_STATUS), "peer=-2 bytes=0");
}

/* The type and the communicator go away, and their handles come back, before the request ends. */
static void freed_handles(MPI_Comm reversed)
{
    MPI_Datatype type;
    MPI_Request request;
    MPI_Comm comm;
    MPI_Aint address;
    int length = 5;

    MPI_Comm_dup(reversed, &comm);
    MPI_Get_address(in, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    EXPECT(MPI_Irecv(MPI_BOTTOM, 1, type, MPI_ANY_SOURCE, 50, comm, &request), "asked=20");
    MPI_Type_free(&type);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    EXPECT(MPI_Bsend(out, 1, type, rank, 50, comm), "bytes=8");
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(WORLD, &comm);
    EXPECT(MPI_Wait(&request, NO_STATUS), "{peer=%d bytes=8}", other);
    MPI_Comm_free(&comm);
}

/* MPI_COMM_WORLD keeps its fatal handler, so a failed query of Sonde's would end the job. */
static void errors(void)
{
    MPI_Comm comm;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, "forgiving");
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    EXPECT(MPI_Send(out, 1, MPI_INT, 77, 60, comm), "error=MPI_ERR_RANK peer=-3 bytes=0");
    EXPECT(MPI_Send(out, 1, MPI_DATATYPE_NULL, other, 60, comm), "error=MPI_ERR_TYPE bytes=0");
    EXPECT(MPI_Send(out, -1, MPI_INT, other, 60, comm), "error=MPI_ERR_COUNT bytes=0");
    EXPECT(MPI_Bsend(out, 8, MPI_INT, other, 61, comm), "bytes=32");
    EXPECT(MPI_Recv(in, 2, MPI_INT, other, 61, comm, NO_STATUS), "error=MPI_ERR_TRUNCATE asked=8");
    MPI_Comm_free(&comm);
}

/* Five GiB that overlap in memory. */
static void beyond_32_bits(void)
{
    MPI_Datatype large;
    MPI_Request request;

    MPI_Type_create_hvector(1 << 18, 1024, 0, MPI_INT, &large);
    MPI_Type_commit(&large);
    EXPECT(MPI_Send_init(out, 5, large, other, 70, WORLD, &request), "asked=%lld", 5LL << 30);
    EXPECT(MPI_Request_free(&request), "");
    MPI_Type_free(&large);
}

int main(int argc, char **argv)
{
    MPI_Comm reversed;

    MPI_Init(&argc, &argv);
    expect_start(WORLD);
    other = 1 - rank;
    MPI_Comm_split(WORLD, 0, other, &reversed);
    blocking(reversed);
    shared_handles();
    completions();
    persistent();
    probes();
    freed_handles(reversed);
    errors();
    beyond_32_bits();
    return MPI_Finalize();
}
