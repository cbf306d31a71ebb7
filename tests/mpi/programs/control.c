/* Callbacks, threads and MPI_Pcontrol, on one rank. */
#include <pthread.h>

#include "expect.h"

enum { THREADS = 4, ROUNDS = 500 };

/* When optimised, this ends in a jump to MPI_Comm_free. */
static int free_attached(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    MPI_Barrier(*(MPI_Comm *)value);
    return MPI_Comm_free(value);
}

static void on_file_error(MPI_File *file, int *code, ...)
{
    (void)file, (void)code;
    EXPECT(MPI_Bcast(in, 1, MPI_INT, 0, WORLD), "depth=1");
}

static void callbacks(void)
{
    static MPI_Comm attached;
    MPI_Errhandler handler;
    MPI_File file;
    int key;

    MPI_Comm_dup(WORLD, &attached);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_attached, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &attached);
    fputs("MPI_Barrier depth=1\nMPI_Comm_free depth=1\n", expected);

    MPI_File_create_errhandler(on_file_error, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_File_open(WORLD, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

/* What is made during the pause is known after it. */
static void paused(void)
{
    MPI_Request request;
    MPI_File file;

    EXPECT(MPI_Pcontrol(0), "flags=0");
    MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_write(file, out, 3, MPI_INT, NO_STATUS);
    MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, &request);
    EXPECT(MPI_Pcontrol(1), "flags=1");
    EXPECT(MPI_Wait(&request, NO_STATUS), "{origin=MPI_Ibcast}");
    EXPECT(MPI_File_write(file, out, 1, MPI_INT, NO_STATUS), "path=data offset=12");
    MPI_File_close(&file);
}

/* Thread n sends itself n bytes at a time, with tag n. */
static void *exchange(void *number)
{
    int n = *(int *)number;
    char got[THREADS];

    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];

        MPI_Irecv(got, THREADS, MPI_CHAR, 0, n, WORLD, &requests[0]);
        MPI_Isend(out, n, MPI_CHAR, 0, n, WORLD, &requests[1]);
        MPI_Waitall(2, requests, NO_STATUSES);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int level, numbers[THREADS];

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    expect_start(WORLD);
    callbacks();
    paused();
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i + 1;
        pthread_create(&threads[i], NULL, exchange, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
