/* inquiry.h - what every rule works with, and how it states a finding. */
#pragma once
#include "analyze/diagnosis/ledger.h"
#include "analyze/findings.h"
#include "analyze/match/roster.h"
#include "util/text.h"

/* Ranks drift apart by this many nanoseconds whenever the scheduler takes a core away. */
enum { SCHEDULING_NOISE = 20000000 };

struct inquiry {
    const struct run *run;
    const struct baseline *baseline; /* may be NULL */
    struct ledger *ledger;
    struct roster *roster;
    struct activities *activities;
    double least_saving; /* in nanoseconds: findings worth less are hidden */
    struct verdict verdict;
};

/* A new finding in the verdict, with no ranks and no texts yet. */
struct finding *inquiry_add(struct inquiry *inquiry, const char *kind, double nanoseconds);
struct finding *inquiry_add_fault(struct inquiry *inquiry, const char *kind);
void inquiry_limit(struct inquiry *inquiry, const char *format, ...) G_GNUC_PRINTF(2, 3);
void finding_free(void *finding);

/* Ranks may come in any order and more than once; -1 is ignored. */
void finding_add_rank(struct finding *finding, int rank);
/* Sorts ints and drops repeats. */
void ranks_tidy(GArray *ranks);

/* Texts for messages, returned by value. */
struct phrase {
    char text[320];
};

/* "MPI_Send at solver.c:88", or the name alone without a site. */
struct phrase phrase_call(const struct run *run, const struct kind *kind, const struct site *site);
/* "rank 3" or "ranks 0-2, 7". Tidies them. */
struct phrase phrase_ranks(GArray *ranks);
/* "1 call" or "1,200 calls". */
struct phrase phrase_count(int64_t count, const char *noun);

static inline struct quantity phrase_time(double nanoseconds)
{
    return text_seconds(nanoseconds / 1e9);
}

/* Whether the program made this call itself, not a library inside another call. */
static inline bool call_is_outermost(const struct call *call)
{
    return call->kind->layer != LAYER_USER &&
           (!call->parent || call->parent->kind->layer == LAYER_USER);
}

static inline bool poll_failed(const struct call *call)
{
    return call->kind->traits & TRAIT_POLL && !call_value(call, FIELD_FOUND, 0);
}

/* Whether polls that took `inside` of `elapsed` left little time for work between them. */
static inline bool polls_spin(int64_t inside, int64_t elapsed)
{
    return 4 * inside >= elapsed;
}
