/* Passes a token round the ranks, and prints each one's host and the variable OWN.
 * With an argument, it hangs instead of printing. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 10 };

int main(int argc, char **argv)
{
    int rank, size, token = 0, received;
    char host[256];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Sendrecv(&token, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (argc > 1)
        MPI_Recv(&received, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    gethostname(host, sizeof host);
    printf("%d %s %s\n", rank, host, getenv("OWN") ? getenv("OWN") : "-");
    /* Over TCP, MPICH 4.0 hangs if one rank starts to disconnect while another is in a call. */
    usleep(200000);
    MPI_Finalize();
    return 0;
}
