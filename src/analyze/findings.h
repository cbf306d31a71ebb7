/* findings.h - says what is slow or wrong in a run, whose line it is and what it costs.
 *
 *     struct diagnosis *diagnosis = diagnosis_new(run, NULL);
 *     struct observer observer = diagnosis_observer(diagnosis);
 *     pass_run(run, &observer, 1);
 *     const struct verdict *verdict = diagnosis_finish(diagnosis);
 *
 * It runs a matcher of messages and one of collectives itself. Texts may hold any bytes but NUL. */
#pragma once
#include <jansson.h>

#include "analyze/messages.h"
#include "analyze/standstill.h"

struct finding {
    const char *kind; /* such as "small-writes" */
    bool correctness; /* a fault that is shown whatever it costs */
    double seconds;   /* the estimated saving in the job's wall time */
    GArray *ranks;    /* ints, ascending: those who cause it; empty without MPI */
    const char *path; /* may be NULL */
    const struct site *site;
    GArray *cycle; /* ints, of a deadlock only: each rank waits for the next */
    char *message; /* the evidence */
    char *advice;  /* the remedy */
};

struct verdict {
    GPtrArray *findings; /* by seconds, largest first */
    GPtrArray *limits;   /* sentences: what weakens the findings, or could not be checked */
    struct message_totals messages;
    struct standstill *standstill; /* where the ranks are or were; NULL if the run finished */
};

struct baseline;
struct diagnosis;

/* `baseline` is what `sonde bench` measured, or NULL. It must outlive the diagnosis. */
struct diagnosis *diagnosis_new(const struct run *run, const struct baseline *baseline);
struct observer diagnosis_observer(struct diagnosis *diagnosis);
/* For pass_run_scouted. */
struct observer diagnosis_scout(struct diagnosis *diagnosis);
/* Call once, after the last call. The verdict lives as long as the diagnosis. */
const struct verdict *diagnosis_finish(struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

/* Sets "findings", "limits" and, unless the run finished, "standstill" in a JSON object. */
void findings_add_json(json_t *object, const struct run *run, const struct verdict *verdict);
