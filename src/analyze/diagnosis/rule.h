/* rule.h - the two shapes of a rule. Each rule is a file in analyze/rules and a row in rules.h. */
#pragma once
#include "analyze/collectives.h"
#include "analyze/diagnosis/activities.h"
#include "analyze/diagnosis/inquiry.h"

/* The activities on one family of files in which a rule sees something to save, added up. */
struct subject {
    const struct inquiry *inquiry;
    struct io_activity sum; /* with the kind, site and family of the one that has most to save */
    GPtrArray *cells;       /* those of the sum, by actor */
    int workers;            /* actors who made such calls */
    int team_size;
    int64_t file_count;
    struct wall_time wall; /* that the activities cost the job */
};

/* A rule that judges the program's I/O once it is added up. Rules claim time in the order of
 * rules.h, and none gets what an earlier one has. */
struct io_rule {
    const char *kind;
    bool needs_trace;
    bool settles;      /* its repair leaves nothing for later rules to save */
    bool across_files; /* one finding for all files, not one for each family */
    bool by_direction; /* a family's reading is judged apart from the rest */
    /* Nanoseconds, summed over ranks, that a repair would take off the activity. */
    double (*saving)(const struct inquiry *inquiry, const struct io_activity *activity);
    /* The part of those savings that holds for the subject as a whole: 0 rejects it. */
    double (*confirm)(const struct subject *subject);
    /* Sets the message and the advice. The ranks start out as all workers. */
    void (*describe)(const struct subject *subject, struct finding *finding);
};

#define OP_BIT(op) (UINT64_C(1) << (op))

/* A rule that follows single calls. Any function but `begin` and `end` may be NULL. */
struct watcher {
    uint64_t ops; /* the OP_BITs of the calls that it wants */
    void *(*begin)(struct inquiry *inquiry);
    /* `operation` is NULL unless the call is on a file of the program's. */
    void (*call)(void *state, const struct call *call, const struct operation *operation);
    void (*collective)(void *state, const struct collective *collective);
    void (*message)(void *state, const struct message *message); /* once it is paired */
    void (*tallies)(void *state, const GArray *tallies);
    /* States its findings, before the I/O rules are applied. */
    void (*finish)(void *state);
    void (*end)(void *state);
};

void io_rule_apply(struct inquiry *inquiry, const struct io_rule *rule);

/* Nanoseconds that one process needs for these bytes in large requests: by the baseline, else by
 * the run's own large requests, else at 2 GiB/s. */
double time_at_full_speed(const struct inquiry *inquiry, bool writes, double bytes);
/* What a load took beyond that; not below 0. */
double time_beyond_full_speed(const struct inquiry *inquiry, bool writes, struct load load);
/* What a collective call would spend on sorting out the activity's pieces. */
double time_to_list_pieces(const struct io_activity *activity);

/* A remedy in the terms of each layer that a program may code against. NULL falls to the next. */
struct remedies {
    const char *pnetcdf, *hdf5, *mpi_io, *system;
};

const char *remedy_for(const struct subject *subject, struct remedies remedies);
/* Whether the job's MPI-IO is Open MPI's own, which ignores ROMIO's hints. */
bool uses_ompio(const struct inquiry *inquiry);
/* How to give hints from the subject's layer, as the end of a sentence. */
const char *how_to_hint(const struct subject *subject);

static inline double load_mean_bytes(struct load load)
{
    return load.count ? (double)load.bytes / load.count : 0;
}
