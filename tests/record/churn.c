/* Makes a communicator, a datatype and a view in each of many rounds, and then passes one message
 * to itself and cancels a receive. */
#include <mpi.h>
#include <stdlib.h>

int main(int count, char **words)
{
    int sent = 1, received;
    MPI_Request request;
    MPI_Comm comm;
    MPI_File file;

    MPI_Init(&count, &words);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    for (int round = 0; round < atoi(words[1]); round++) {
        MPI_Datatype type;

        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_free(&comm);
        MPI_Type_vector(2, 1, round + 2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_File_set_view(file, round, MPI_INT, type, "native", MPI_INFO_NULL);
        MPI_Type_free(&type);
    }
    MPI_File_write(file, &sent, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(&received, 1, MPI_INT, 0, 1, comm, &request);
    MPI_Send(&sent, 1, MPI_INT, 0, 1, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Irecv(&received, 1, MPI_INT, 0, 2, comm, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
