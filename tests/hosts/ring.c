/* Passes a token round the ranks, and prints each one's host and the variable OWN. */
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
    gethostname(host, sizeof host);
    printf("%d %s %s\n", rank, host, getenv("OWN") ? getenv("OWN") : "-");
    MPI_Finalize();
    return 0;
}
