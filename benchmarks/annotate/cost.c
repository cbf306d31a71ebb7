/* Prints what each kind of annotation costs, in nanoseconds of this thread's time on the processor.
 * With -DMPE_ONLY it builds against MPE 2. */
#include <mpe_log.h>
#include <stdio.h>
#include <time.h>
#ifndef MPE_ONLY
#include <sonde.h>
#endif

enum { REPEATS = 500000 };

static double processor_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define MEASURE(name, calls, ...)                                              \
    do {                                                                       \
        double start = processor_time();                                       \
        for (int i = 0; i < REPEATS; i++) {                                    \
            __VA_ARGS__;                                                       \
        }                                                                      \
        printf(name "\t%f\n", (processor_time() - start) / REPEATS / (calls)); \
    } while (0)

static void measure_mpe(void)
{
    static const char text[MPE_LOG_BYTESIZE] = "start write";
    MPE_LOG_BYTES packed = "";
    int position;

    MEASURE("MPE_Log_event", 2, MPE_Log_event(600, 0, NULL), MPE_Log_event(601, 0, NULL));
    MEASURE("MPE_Log_event with a text", 2, MPE_Log_event(600, 0, text),
            MPE_Log_event(601, 0, text));
    MEASURE("MPE_Log_pack and MPE_Log_event", 1, position = 0,
            MPE_Log_pack(packed, &position, 'd', 1, &i), MPE_Log_event(5100, 0, packed));
    MEASURE("MPE_Log_send", 1, MPE_Log_send(0, 1, 8));
}

int main(int argc, char **argv)
{
    struct timespec now;

    MPI_Init(&argc, &argv);
    MEASURE("two clock reads", 1, clock_gettime(CLOCK_MONOTONIC, &now),
            clock_gettime(CLOCK_MONOTONIC, &now));
    MPE_Init_log();
    measure_mpe();
#ifndef MPE_ONLY
    MEASURE("a region", 1, sonde_region_begin("solve"), sonde_region_end("solve"));
    MEASURE("a mark", 1, sonde_mark("converged"));
    MEASURE("a counter", 1, sonde_counter("residual", i));
#endif
    MPE_Finish_log("cost");
    return MPI_Finalize();
}
