/* The calls that same.F90, same.cpp and same.py make too. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, out[8] = {0}, in[8];
    MPI_Request requests[2];
    MPI_File file;
    MPI_Comm comm;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[0]);
    MPI_Isend(out, 3, MPI_INT, 1 - rank, 1, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, comm);
    MPI_Barrier(comm);
    MPI_File_open(comm, argc > 1 ? argv[1] : "data", MPI_MODE_WRONLY | MPI_MODE_CREATE,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 32 * rank, out, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Comm_free(&comm);
    if (rank == 0) {
#ifdef __cplusplus
        std::ofstream("own").write((const char *)out, sizeof out);
#else
        FILE *own = fopen("own", "w");

        fwrite(out, 1, sizeof out, own);
        fclose(own);
#endif
    }
    return MPI_Finalize();
}
