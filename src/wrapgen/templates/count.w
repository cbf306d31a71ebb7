/* count.w - counts and times MPI calls. In MPI_Finalize, rank 0 prints the totals of all ranks on
 * standard error, the most costly function first.
 *
 *     sonde wrapgen -g -f -o count.c count.w
 *     mpicc -o app app.c count.c
 */
#include <stdint.h>
#include <time.h>

enum {
{{forallfn name MPI_Finalize}}    COUNT_{{name}},
{{endforallfn}}    COUNT_FUNCTIONS
};

static const char *const count_names[COUNT_FUNCTIONS] = {
{{forallfn name MPI_Finalize}}    "{{name}}",
{{endforallfn}}};

static struct count_total {
    uint64_t calls, nanoseconds;
} count_mine[COUNT_FUNCTIONS], count_all[COUNT_FUNCTIONS];

/* Not MPI_Wtime, which may not be called before MPI_Init. */
static uint64_t count_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void count_add(int function, uint64_t start)
{
    __atomic_fetch_add(&count_mine[function].nanoseconds, count_now() - start, __ATOMIC_RELAXED);
    __atomic_fetch_add(&count_mine[function].calls, 1, __ATOMIC_RELAXED);
}

static int count_costlier_first(const void *left, const void *right)
{
    uint64_t a = count_all[*(const int *)left].nanoseconds;
    uint64_t b = count_all[*(const int *)right].nanoseconds;

    return (a < b) - (a > b);
}

static void count_report(void)
{
    int order[COUNT_FUNCTIONS];
    int rank;

    PMPI_Reduce(count_mine, count_all, 2 * COUNT_FUNCTIONS, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0)
        return;
    for (int i = 0; i < COUNT_FUNCTIONS; i++)
        order[i] = i;
    qsort(order, COUNT_FUNCTIONS, sizeof *order, count_costlier_first);
    fprintf(stderr, "%-32s %12s %14s\n", "function", "calls", "seconds");
    for (int i = 0; i < COUNT_FUNCTIONS; i++) {
        const struct count_total *total = &count_all[order[i]];

        if (total->calls)
            fprintf(stderr, "%-32s %12llu %14.6f\n", count_names[order[i]],
                    (unsigned long long)total->calls, (double)total->nanoseconds * 1e-9);
    }
}

{{fnall name MPI_Finalize}}
    uint64_t count_start = count_now();
    {{callfn}}
    count_add(COUNT_{{name}}, count_start);
{{endfnall}}

{{fn name MPI_Finalize}}
    count_report();
    {{callfn}}
{{endfn}}
