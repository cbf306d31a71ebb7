#include "bench/measure/team.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After an I/O error, a library may leave other ranks inside its collective call for ever. */
enum { SECONDS_TO_AGREE = 15 };

static char failure[1024];

struct team team_of(MPI_Comm comm)
{
    struct team team = {.comm = comm};

    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    return team;
}

static void give_up(int number)
{
    (void)number;
    /* The alarm is set only once `failure` is complete, and nothing else here uses stdio. */
    dprintf(STDERR_FILENO, "sonde: %s\n", failure); /* NOLINT(bugprone-signal-handler) */
    _exit(EXIT_FAILURE);
}

bool team_fail(const char *format, ...)
{
    va_list arguments;

    if (failure[0])
        return false;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    signal(SIGALRM, give_up);
    alarm(SECONDS_TO_AGREE);
    return false;
}

const char *team_failure(void)
{
    return failure[0] ? failure : NULL;
}

bool team_agree(const struct team *team)
{
    int first = failure[0] ? team->rank : team->size;

    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, team->comm);
    if (first == team->size)
        return true;
    alarm(0);
    MPI_Bcast(failure, sizeof failure, MPI_CHAR, first, team->comm);
    return false;
}

bool team_any(const struct team *team, bool condition)
{
    int any = condition;

    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, team->comm);
    return any;
}

void team_rest(const struct team *team)
{
    MPI_Request request;
    int done;

    MPI_Ibarrier(team->comm, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        usleep(2000);
}
