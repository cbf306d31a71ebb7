#include "bench/measure/clock.h"

#include <math.h>
#include <time.h>

enum { ROUND_TRIPS = 32, CLOCK_TAG = 1 };

double clock_local(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

double clock_shared(const struct shared_clock *clock)
{
    double now = clock_local();

    return now + clock->latest.offset + clock->drift * (now - clock->latest.at);
}

static void tell_time(const struct shared_clock *clock, const struct team *team, int pupil)
{
    for (int i = 0; i < ROUND_TRIPS; i++) {
        MPI_Recv(NULL, 0, MPI_BYTE, pupil, CLOCK_TAG, team->comm, MPI_STATUS_IGNORE);
        double time_and_error[] = {clock_shared(clock), clock->latest.error};
        MPI_Send(time_and_error, 2, MPI_DOUBLE, pupil, CLOCK_TAG, team->comm);
    }
}

/* An answer is made between the question and its receipt, so the quickest bounds the offset best.
 * Bounds from different round trips are not combined, because the clocks drift in between. */
static struct clock_reading ask_time(const struct team *team, int teacher)
{
    struct clock_reading best = {.error = INFINITY};

    for (int i = 0; i < ROUND_TRIPS; i++) {
        double time_and_error[2], asked = clock_local();

        MPI_Send(NULL, 0, MPI_BYTE, teacher, CLOCK_TAG, team->comm);
        MPI_Recv(time_and_error, 2, MPI_DOUBLE, teacher, CLOCK_TAG, team->comm, MPI_STATUS_IGNORE);
        double half = (clock_local() - asked) / 2;
        struct clock_reading reading = {asked + half, time_and_error[0] - (asked + half),
                                        half + time_and_error[1]};
        if (reading.error < best.error)
            best = reading;
    }
    return best;
}

static void learn(struct shared_clock *clock, struct clock_reading reading)
{
    if (clock->first.at == 0)
        clock->first = reading;
    clock->latest = reading;

    /* A change that the readings' errors could explain is no evidence of drift. */
    double change = reading.offset - clock->first.offset;
    bool drifts = fabs(change) > reading.error + clock->first.error;
    clock->drift = drifts ? change / (reading.at - clock->first.at) : 0;
}

void clock_synchronise(struct shared_clock *clock, const struct team *team)
{
    /* The ranks that know the time double with each round. */
    for (int knowing = 1; knowing < team->size; knowing *= 2) {
        if (team->rank < knowing && team->rank + knowing < team->size)
            tell_time(clock, team, team->rank + knowing);
        else if (team->rank >= knowing && team->rank < 2 * knowing)
            learn(clock, ask_time(team, team->rank - knowing));
    }
}
