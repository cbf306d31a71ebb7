/* Logs states of awkward shapes, and dies in one. Prints "name:least:most", the bounds of each
 * one's total seconds by the clock read before and after every event. */
#include <mpe.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { OUTER = 1, BETWEEN, NEXT_END, CUT_START, CUT_END, LONE_START, LONE_END, IDS };

static double before[IDS], after[IDS];

static void event(int id)
{
    before[id] += MPI_Wtime();
    MPE_Log_bare_event(id);
    after[id] += MPI_Wtime();
    usleep(2000);
}

static void print(const char *name, int start, int end)
{
    printf("%s:%.9f:%.9f\n", name, before[end] - after[start], after[end] - before[start]);
}

int main(void)
{
    MPE_Init_log();
    MPE_Describe_state(OUTER, BETWEEN, "recursive", "red");
    MPE_Describe_state(BETWEEN, NEXT_END, "next", "red");
    MPE_Describe_state(CUT_START, CUT_END, "cut off", "red");
    MPE_Describe_state(LONE_START, LONE_END, "unbalanced", "red");
    MPE_Log_bare_event(CUT_END);
    for (int i = 0; i < 3; i++) {
        const int ids[] = {OUTER, CUT_START, OUTER, BETWEEN, CUT_END, NEXT_END, BETWEEN, NEXT_END};

        for (size_t n = 0; n < sizeof ids / sizeof *ids; n++)
            event(ids[n]);
        event(LONE_START);
    }
    /* The process is last seen at the next event, or at some time after it. */
    event(CUT_START);
    before[CUT_END] += MPI_Wtime();
    MPE_Log_bare_event(LONE_START);
    after[CUT_END] += MPI_Wtime() + 60;
    print("recursive", OUTER, BETWEEN);
    print("next", BETWEEN, NEXT_END);
    print("cut off", CUT_START, CUT_END);
    fflush(stdout);
    return raise(SIGKILL);
}
