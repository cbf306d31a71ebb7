/* Prints the nanoseconds of a send to nobody, in the best of several rounds. */
#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 20, CALLS = 50000 };

int main(int argc, char **argv)
{
    double best = 1e9;

    MPI_Init(&argc, &argv);
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();

        for (int i = 0; i < CALLS; i++)
            MPI_Send(&i, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        double time = MPI_Wtime() - start;
        best = time < best ? time : best;
    }
    printf("%f\n", best / CALLS * 1e9);
    return MPI_Finalize();
}
