/* inside.h - what MPI-IO calls spend their time on. Times are nanoseconds, summed over threads. */
#pragma once
#include "analyze/pass.h"
#include "analyze/totals.h"

enum part {
    PART_WAIT,           /* for the last rank to enter a collective call */
    PART_EXCHANGE,       /* the library's own messages, less that wait */
    PART_LOCK,           /* on the file itself */
    PART_READ_TO_MODIFY, /* reads made in order to write */
    PART_ACCESS,         /* all other file calls */
    PART_SHARED_POINTER, /* calls on the file that holds the shared pointer */
    PART_COMPUTE,        /* the library's own, where its messages are seen */
    PART_REMAINDER,      /* exchange and computing together, where they are not */
    PART_COUNT,
};

/* A step of the engine. Its time includes the calls made in it. */
struct phase {
    const struct kind *kind;
    int64_t count, time;
};

/* All finished calls of one MPI-IO function on one file. */
struct inside {
    const struct kind *kind;
    const struct name *path; /* NULL in summary mode if one line used several files */
    int64_t count, time, bytes;
    int64_t parts[PART_COUNT];         /* add up to `time` */
    int64_t accesses[DIRECTION_COUNT]; /* system calls on the file */
    int64_t moved[DIRECTION_COUNT];    /* and their bytes */
    int64_t locks, messages, pointer_calls;
    bool sieved;         /* without exchange, it read bytes that were not asked for */
    bool always_locks;   /* round every access, as on NFS or in atomic mode */
    bool asynchronous;   /* by POSIX AIO, whose time in flight is access unless it was counted */
    int64_t rounds;      /* the most in one collective call; 0 if unknown */
    bool counted;        /* from summary mode, where the wait stays within the exchange */
    GArray *aggregators; /* ints, rising: ranks that accessed the file for all; NULL if none */
    GArray *phases;      /* struct phase; NULL without the engine */
};

struct insides;

struct insides *insides_new(const struct run *run);
struct observer insides_observer(struct insides *insides);
/* After the pass. Returns struct inside pointers, longest first, which live as long as `insides`.
 */
const GPtrArray *insides_finish(struct insides *insides);
void insides_free(struct insides *insides);
