/* workload.c - a fixed mix of messages and file access, the same in every run.
 * Usage: workload [PREFIX], where PREFIX picks ROMIO's driver, such as "nfs:". */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { PIECE = 64, PIECES = 1024, SIZE = PIECE * PIECES, ROUNDS = 4 };

static char data[SIZE];
static const char *prefix = "";
static int rank, ranks;

static MPI_File open_file(const char *name)
{
    char text[256];
    MPI_Info info;
    MPI_File file;

    MPI_Info_create(&info);
    snprintf(text, sizeof text, "%d", SIZE * ranks / ROUNDS);
    MPI_Info_set(info, "cb_buffer_size", text);
    MPI_Info_set(info, "cb_nodes", "1");
    snprintf(text, sizeof text, "%s%s", prefix, name);
    if (MPI_File_open(MPI_COMM_WORLD, text, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file))
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Info_free(&info);
    return file;
}

/* Each rank sees one piece in `step`. */
static MPI_File open_interleaved(const char *name, int step)
{
    MPI_File file = open_file(name);
    MPI_Datatype pieces;

    MPI_Type_vector(PIECES, PIECE, PIECE * step, MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);
    MPI_File_set_view(file, rank * PIECE, MPI_BYTE, pieces, "native", MPI_INFO_NULL);
    MPI_Type_free(&pieces);
    return file;
}

static void use_mpi_io(void)
{
    MPI_Request request;
    MPI_File file = open_interleaved("collective", ranks);

    if (rank == 1)
        usleep(200000);
    MPI_File_write_all(file, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    file = open_interleaved("holes", ranks + 1);
    MPI_File_write_all(file, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    file = open_interleaved("collective", ranks);
    MPI_File_read(file, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    file = open_file("shared");
    MPI_File_write_shared(file, data, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    file = open_file("plain");
    MPI_File_write_at(file, rank * SIZE, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, (ranks + rank) * SIZE, data, SIZE, MPI_BYTE, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void use_libc(void)
{
    char name[32];

    snprintf(name, sizeof name, "own%d", rank);
    FILE *stream = fopen(name, "w");
    for (int i = 0; i < 100; i++)
        fprintf(stream, "%d\n", i);
    fclose(stream);
    int fd = open(name, O_RDONLY);
    while (read(fd, data, 100) > 0)
        continue;
    close(fd);
}

static void exchange(void)
{
    MPI_Request requests[2];
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;

    MPI_Irecv(data, 100, MPI_BYTE, previous, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(data + 100, 10 + rank, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Recv_init(data, 100, MPI_BYTE, previous, 2, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(data + 100, 20, MPI_BYTE, next, 2, MPI_COMM_WORLD, &requests[1]);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc > 1)
        prefix = argv[1];
    exchange();
    use_libc();
    use_mpi_io();
    return MPI_Finalize();
}
