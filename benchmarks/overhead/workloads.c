/* Times loops of cheap calls, to show what a tracer adds to each.
 * Usage: overhead-workloads FILE CALLS WORKLOAD...
 * Prints "WORKLOAD NANOSECONDS_PER_CALL" for each, then "memory KIB". */
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RANDOM_SPAN = 16 << 20, BATCHES = 25 };

static char data[64];
static int fd, rank;
static MPI_File file;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void read_clock_twice(long first, long end)
{
    for (long i = 2 * first; i < 2 * end; i++) {
#ifdef __x86_64__
        volatile uint64_t time = __builtin_ia32_rdtsc();
#else
        volatile double time = now();
#endif
        (void)time;
    }
}

static void write_in_order(long first, long end)
{
    for (long i = first; i < end; i++)
        require(pwrite(fd, data, 8, 8 * i) == 8, "pwrite");
}

static void write_at_random(long first, long end)
{
    static uint64_t state = 1;

    for (long i = first; i < end; i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        require(pwrite(fd, data, 1 + (state >> 58), (off_t)(state >> 24) % RANDOM_SPAN) > 0,
                "pwrite");
    }
}

static void write_through_mpi(long first, long end)
{
    MPI_Status status;

    for (long i = first; i < end; i++)
        MPI_File_write_at(file, 64 * i, data, 64, MPI_BYTE, &status);
}

static void send_to_self(long first, long end)
{
    for (long i = first; i < end; i++)
        MPI_Sendrecv(data, 8, MPI_BYTE, rank, 1, data + 8, 8, MPI_BYTE, rank, 1, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void probe_in_vain(long first, long end)
{
    int found;

    for (long i = first; i < end; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void ping_pong(long first, long end)
{
    for (long i = 2 * first; i < 2 * end; i++) {
        if (i % 2 == rank)
            MPI_Send(data, 8, MPI_BYTE, 1 - rank, 3, MPI_COMM_WORLD);
        else
            MPI_Recv(data, 8, MPI_BYTE, 1 - rank, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static const struct workload {
    const char *name;
    void (*run)(long first, long end);
} workloads[] = {{"floor", read_clock_twice}, {"pwrite", write_in_order},
                 {"random", write_at_random}, {"write_at", write_through_mpi},
                 {"sendrecv", send_to_self},  {"iprobe", probe_in_vain},
                 {"pingpong", ping_pong},     {NULL, NULL}};

/* The best batch. Each is long enough to hold a tracer's periodic work, such as a flush. */
static double time_per_call(const char *name, long calls)
{
    const struct workload *workload = workloads;
    long batch = calls / BATCHES;
    double best = 1e300;

    while (workload->name && strcmp(workload->name, name) != 0)
        workload++;
    require(workload->name != NULL, name);
    for (long i = 0; i < BATCHES; i++) {
        double start = now();

        workload->run(i * batch, (i + 1) * batch);
        double each = (now() - start) / (double)batch;
        best = each < best ? each : best;
    }
    return best;
}

static long peak_memory(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = 0;

    require(status != NULL, "/proc/self/status");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "VmHWM:", 6))
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

int main(int argc, char **argv)
{
    require(argc >= 3, "usage: overhead-workloads FILE CALLS WORKLOAD...");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fd = open(argv[1], O_RDWR | O_CREAT, 0600);
    require(fd >= 0, argv[1]);
    require(!MPI_File_open(MPI_COMM_SELF, argv[1], MPI_MODE_RDWR, MPI_INFO_NULL, &file), argv[1]);
    for (int i = 3; i < argc; i++) {
        double each = time_per_call(argv[i], strtol(argv[2], NULL, 10));

        if (rank == 0)
            printf("%s %.2f\n", argv[i], each);
    }
    MPI_File_close(&file);
    close(fd);
    MPI_Finalize();
    if (rank == 0)
        printf("memory %ld\n", peak_memory());
    return 0;
}
