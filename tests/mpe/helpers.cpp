// The functions of mpe_misc.h, from C++. Each rank appends to order.txt in its turn.
#include <cassert>
#include <cstdio>
#include <mpe.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, first, last, tag, again;
    char host[256];
    MPI_Comm own, same;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPE_Init_log();
    MPE_Describe_event(1, "from C++");
    MPE_Log_bare_event(1);

    assert(!MPE_GetTags(MPI_COMM_WORLD, 3, &own, &tag) && own != MPI_COMM_WORLD);
    assert(!MPE_GetTags(own, 2, &same, &again) && same == own && again == tag - 2);
    assert(!MPE_ReturnTags(own, again, 2) && !MPE_GetTags(own, 1, &same, &again));
    assert(again == tag - 1 && !MPI_Comm_free(&own) && !MPE_TagsEnd());

    MPE_Decomp1d(11, 2, rank, &first, &last);
    MPE_GetHostName(host, sizeof host);
    MPE_IO_Stdout_to_file("out.%d", 0600);
    std::printf("%d %d %s %d\n", first, last, host, MPE_Log_get_event_number());
    for (int round = 0; round < 2; round++) {
        MPE_Seq_begin(MPI_COMM_WORLD, 1);
        usleep(rank == round ? 20000 : 0);
        std::FILE *order = std::fopen("order.txt", "a");
        std::fprintf(order, "%d", rank);
        std::fclose(order);
        MPE_Seq_end(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}
