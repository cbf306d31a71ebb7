#include "bench/measure/repeat.h"

#include "bench/measure/statistics.h"

#define FIRST_LEAD 50e-6
#define LONGEST_LEAD 10e-3
#define LATE_AFTER 10e-6
#define CLOCK_LIFETIME 1.0

enum { LATE_IN_A_ROW = 4, WORTH_OVERRUNNING = 3 };
enum next { NEXT_REPEAT, NEXT_SYNCHRONISE, NEXT_USE_BARRIER, NEXT_STOP };

struct loop {
    const struct team *team;
    const struct method *method;
    const struct experiment *experiment;
    struct outcome *outcome;
    double lead; /* from the announcement of a start to that start */
    int late_in_a_row;
    bool warmed_up;
};

/* Returns false if this rank missed the start. Each start is announced after the preparation, so a
 * slow repetition never spoils the next one, and is never dropped itself. */
static bool wait_for_start(const struct loop *loop)
{
    const struct shared_clock *clock = loop->method->clock;
    double now;

    if (loop->outcome->start == START_BARRIER)
        MPI_Barrier(loop->team->comm);
    if (loop->outcome->start != START_WINDOW)
        return true;
    double start = clock_shared(clock) + loop->lead;
    MPI_Bcast(&start, 1, MPI_DOUBLE, 0, loop->team->comm);
    while ((now = clock_shared(clock)) < start)
        continue;
    return now - start <= LATE_AFTER;
}

static bool run_once(const struct loop *loop, double *seconds, bool *late)
{
    const struct experiment *experiment = loop->experiment;

    experiment->prepare(experiment->state);
    if (!team_agree(loop->team))
        return false;
    bool missed = !wait_for_start(loop);
    double began = clock_local();
    experiment->timed(experiment->state);
    *seconds = clock_local() - began;

    /* This also keeps a quick rank's checking and closing out of a slow rank's time. */
    MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, loop->team->comm);
    *late = team_any(loop->team, missed);
    experiment->finish(experiment->state);
    return team_agree(loop->team);
}

static void note_late_start(struct loop *loop)
{
    loop->outcome->late++;
    loop->late_in_a_row++;
    loop->lead = MIN(4 * loop->lead, LONGEST_LEAD);
}

/* Ranks that stay late however long the lead have no core of their own. A row also gives up on
 * windows when it has no time left to try them. */
static bool windows_fail(const struct loop *loop)
{
    return loop->late_in_a_row >= LATE_IN_A_ROW ||
           (loop->late_in_a_row > 0 && loop->outcome->samples->len == 0 &&
            clock_local() > loop->method->row_deadline);
}

/* A row's samples all have the same kind of start. */
static void use_barrier(struct loop *loop)
{
    loop->late_in_a_row = 0;
    loop->outcome->start = START_BARRIER;
    g_array_set_size(loop->outcome->samples, 0);
}

static void note_sample(struct loop *loop, double seconds)
{
    double sample = seconds / loop->experiment->requests;

    loop->late_in_a_row = 0;
    loop->lead = MAX(FIRST_LEAD, loop->lead * 0.95);
    g_array_append_val(loop->outcome->samples, sample);
}

static bool has_converged(const struct loop *loop)
{
    const struct settings *settings = loop->method->settings;
    const GArray *samples = loop->outcome->samples;

    return (int)samples->len >= settings->fewest_repetitions &&
           statistics_relative_error((double *)samples->data, samples->len) <=
               settings->relative_error;
}

/* A row with very few samples borrows time from the rows after it. */
static bool is_out_of_time(const struct loop *loop)
{
    guint count = loop->outcome->samples->len;
    const struct method *method = loop->method;

    return count > 0 && clock_local() > (count < WORTH_OVERRUNNING ? method->run_deadline
                                                                   : method->row_deadline);
}

/* Rank 0 decides. The first repetition only warms up, unless there is no time for another. */
static enum next decide(struct loop *loop, double synchronised_at)
{
    struct outcome *outcome = loop->outcome;

    if (is_out_of_time(loop) && !loop->warmed_up)
        return NEXT_STOP;
    if (!loop->warmed_up)
        g_array_set_size(outcome->samples, 0);
    loop->warmed_up = true;
    outcome->converged = has_converged(loop);
    if (outcome->converged || is_out_of_time(loop) ||
        (int)outcome->samples->len >= loop->method->settings->most_repetitions)
        return NEXT_STOP;
    if (windows_fail(loop))
        return NEXT_USE_BARRIER;
    return clock_local() - synchronised_at > CLOCK_LIFETIME ? NEXT_SYNCHRONISE : NEXT_REPEAT;
}

bool repeat(const struct team *team, const struct method *method,
            const struct experiment *experiment, struct outcome *outcome)
{
    struct loop loop = {team, method, experiment, outcome, .lead = FIRST_LEAD};
    double synchronised_at = 0, seconds;
    int next = NEXT_SYNCHRONISE;
    bool late;

    outcome->start = team->size > 1 ? method->start : START_NONE;
    while (next != NEXT_STOP) {
        if (next == NEXT_SYNCHRONISE && outcome->start == START_WINDOW) {
            clock_synchronise(method->clock, team);
            synchronised_at = clock_local();
        }
        if (next == NEXT_USE_BARRIER)
            use_barrier(&loop);
        if (!run_once(&loop, &seconds, &late))
            return false;
        if (!outcome->first_ended_at)
            outcome->first_ended_at = clock_local();
        if (late)
            note_late_start(&loop);
        else
            note_sample(&loop, seconds);
        if (team->rank == 0)
            next = decide(&loop, synchronised_at);
        MPI_Bcast(&next, 1, MPI_INT, 0, team->comm);
    }
    return true;
}
