/* The job that the golden traces hold, on two ranks. With an argument it ends in a deadlock. */
#include <fcntl.h>
#include <mpi.h>
#include <sonde.h>
#include <stdio.h>
#include <unistd.h>

static char bytes[4096];

/* Enough calls of varying size to fill a buffer, so that the stream has sealed blocks too. */
static void write_pieces(void)
{
    int fd = open("pieces", O_WRONLY | O_CREAT, 0600);

    for (int i = 0; i < 7000; i++)
        if (pwrite(fd, bytes, 1 + i % 7, 8L * i) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

static void write_text(void)
{
    FILE *text = fopen("text", "w");

    fprintf(text, "step %d\n", 12);
    fclose(text);
    (void)access("missing", F_OK);
}

static void write_columns(int rank)
{
    MPI_Datatype column;
    MPI_File file;

    MPI_Type_vector(8, 64, 128, MPI_BYTE, &column);
    MPI_Type_commit(&column);
    MPI_File_open(MPI_COMM_WORLD, "columns", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, 64L * rank, MPI_BYTE, column, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, bytes, 512, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void exchange(int rank)
{
    MPI_Request request;
    MPI_Comm reversed;
    int found;

    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int i = 0; i < 100; i++)
        MPI_Iprobe(rank, 9, reversed, &found, MPI_STATUS_IGNORE);
    MPI_Irecv(bytes, 1000, MPI_BYTE, MPI_ANY_SOURCE, 7, reversed, &request);
    MPI_Send(bytes + 1000, 100 + rank, MPI_BYTE, rank, 7, reversed);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    sonde_region_begin("output");
    if (rank == 0)
        write_pieces();
    else
        write_text();
    write_columns(rank);
    sonde_region_end("output");
    sonde_counter("residual", 0.25 + rank);
    exchange(rank);
    sonde_mark("done");
    if (argc > 1)
        MPI_Recv(bytes, 1, MPI_BYTE, 1 - rank, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
