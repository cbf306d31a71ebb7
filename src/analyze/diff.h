/* diff.h - what changed from one run to another. */
#pragma once
#include "analyze/analysis.h"

enum side { SIDE_A, SIDE_B, SIDE_COUNT };
enum topic { TOPIC_LAYERS, TOPIC_FILES, TOPIC_SITES, TOPIC_FINDINGS, TOPIC_COUNT };

struct measure {
    bool present;
    int64_t count, bytes;
    double seconds;
    const struct file_total *file; /* among files */
    const char *site;              /* among sites */
};

/* A layer; a file; a site, with the call as its detail; or a kind of finding, with its place. */
struct change {
    const char *name, *detail; /* the run's own texts; either may be NULL */
    struct measure sides[SIDE_COUNT];
};

struct diff {
    const struct analysis *sides[SIDE_COUNT];
    /* Of struct change. Layers come from the top down, the others by change in time. */
    GPtrArray *topics[TOPIC_COUNT];
};

/* Files are paired by path, and those left over by name where that is unique. Lines that are left
 * over are paired likewise, by call and source file. */
struct diff *diff_new(const struct analysis *a, const struct analysis *b, bool system_files);
void diff_free(struct diff *diff);

/* The elapsed I/O time of the rank that has most: what a regression is judged by. */
double diff_io_seconds(const struct analysis *analysis);
/* Infinite if `a` is 0 and `b` is not. */
double percent_change(double a, double b);
