/* Makes numbered calls on several threads of each rank until it is killed. The file "seen" counts
 * those that have returned. Threads end and are replaced, so that streams change hands. */
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WORKERS = 3, CALLS_PER_THREAD = 3000, CALLS_PER_MESSAGE = 16 };

struct worker {
    int fd;
    MPI_Comm comm;
    volatile struct {
        int64_t writes, messages;
    } * seen;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    static const char bytes[64];

    for (int i = 0; i < CALLS_PER_THREAD; i++) {
        int64_t number = worker->seen->writes;

        /* The sizes vary, so that the records are large and buffers fill quickly. */
        if (pwrite(worker->fd, bytes, 1 + number * number % 61, number) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
        worker->seen->writes++;
        if (number % CALLS_PER_MESSAGE == 0) {
            int tag = (int)(worker->seen->messages % 30000), got;

            MPI_Sendrecv(&tag, 1, MPI_INT, 0, tag, &got, 1, MPI_INT, 0, tag, worker->comm,
                         MPI_STATUS_IGNORE);
            worker->seen->messages++;
        }
    }
    return NULL;
}

static void *keep_working(void *worker)
{
    for (;;) {
        pthread_t thread;

        pthread_create(&thread, NULL, work, worker);
        pthread_join(thread, NULL);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[WORKERS];
    int64_t *seen = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open("seen", O_RDWR), 0);
    int provided, rank;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < WORKERS; i++) {
        char name[32];

        snprintf(name, sizeof name, "data.%d", rank * WORKERS + i);
        workers[i].fd = open(name, O_WRONLY | O_CREAT, 0600);
        workers[i].seen = (void *)&seen[(ptrdiff_t)2 * (rank * WORKERS + i)];
        MPI_Comm_dup(MPI_COMM_SELF, &workers[i].comm);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&(pthread_t){0}, NULL, keep_working, &workers[i]);
    for (;;) {
        usleep(5000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
