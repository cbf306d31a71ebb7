/* team.h - the ranks that take part in a measurement, and how they fail together.
 *
 * A rank that fails notes it and goes on making the collective calls, until the ranks next agree.
 * So nobody waits for a rank that has left, and one message comes out. */
#pragma once
#include <glib.h>
#include <mpi.h>
#include <stdbool.h>

struct team {
    MPI_Comm comm;
    int rank, size;
};

struct team team_of(MPI_Comm comm);

/* Notes this rank's failure; the first one is kept. Returns false. */
bool team_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* This rank's failure, or NULL. */
const char *team_failure(void);
/* Collective. True if no rank has failed; otherwise all take on the lowest one's failure. */
bool team_agree(const struct team *team);
/* Collective. True if `condition` holds on any rank. */
bool team_any(const struct team *team, bool condition);
/* Collective. A barrier at which ranks sleep, and leave the cores to those that still measure. */
void team_rest(const struct team *team);
