/* Two ranks send each other a message on a reversed communicator, and write a file. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, received, numbers[3] = {1, 2, 3};
    MPI_Comm reversed;
    MPI_Request request;
    MPI_File file;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Isend(&rank, 1, MPI_INT, rank, 42, reversed, &request);
    MPI_Recv(&received, 1, MPI_INT, rank, 42, reversed, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (int i = 0; i < 3; i++)
        MPI_File_write_at_all(file, (2 * i + rank) * sizeof(int), &numbers[i], 1, MPI_INT,
                              MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
    return received != 1 - rank;
}
