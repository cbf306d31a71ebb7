/* activities.h - the program's I/O calls, added up by function, line and family of files, each
 * with what it turned into in the layers beneath. Traces and tallies give the same sums. */
#pragma once
#include "analyze/diagnosis/files.h"
#include "read/extents.h"

enum { SMALL_BYTES = 64 << 10 };

enum load_id {
    /* The program's own calls. */
    LOAD_CALLS,
    LOAD_SMALL,  /* those that moved less than SMALL_BYTES */
    LOAD_BROKEN, /* those that asked for a collective transfer and got none */
    LOAD_LATE,   /* time that they waited for late ranks, which is no part of their cost */
    LOAD_VISITS, /* how often a rank came to another file */
    /* Reads and writes in MPI-IO, the program's or a library's. */
    LOAD_INDEPENDENT,
    LOAD_COLLECTIVE,
    LOAD_POINTER, /* through the shared file pointer */
    LOAD_PIECES,  /* the separate stretches of the file that independent calls moved */
    /* System calls on the file, the program's or a library's. */
    LOAD_READS,
    LOAD_WRITES,
    LOAD_SMALL_READS,
    LOAD_SMALL_WRITES,
    LOAD_LOCKS,
    LOAD_COUNT,
};

struct io_activity {
    const struct kind *kind;
    const struct site *site;
    struct family *family;
    struct load loads[LOAD_COUNT];
    const struct name *cause; /* of LOAD_BROKEN */
    bool writes;              /* it is a write, or one is made for it in MPI-IO */
    bool untimed;             /* its file access is asynchronous, and was only counted */
    struct account account;
    double unclaimed; /* the part of its time that no finding has yet */
};

static inline int64_t activity_time(const struct io_activity *activity)
{
    return activity->loads[LOAD_CALLS].time - activity->loads[LOAD_LATE].time;
}

/* The I/O call of the program's within which a call is made. */
struct operation {
    struct io_activity *activity;
    struct cell *cell;
    struct file *file;
    bool through_mpi_io; /* an MPI-IO read or write has been seen in it */
};

struct activities {
    GPtrArray *all;
    struct files *files;
    struct extents *extents;
    struct load large[2]; /* system calls of 1 MiB or more: reads, then writes */
    bool romio;           /* a file's hints show that ROMIO served it */
    /* Private. */
    struct ledger *ledger;
    GHashTable *table;
    GArray *lanes;
};

struct activities *activities_new(const struct run *run, struct ledger *ledger);
void activities_free(struct activities *activities);
/* Returns the operation that the call is or belongs to, valid until the next; or NULL. */
const struct operation *activities_add(struct activities *activities, const struct call *call);
void activities_prefetch(const struct activities *activities, const struct call *call);
/* Takes an array of struct tally. */
void activities_add_tallies(struct activities *activities, const GArray *tallies);

/* Bytes that a read or write has moved, or will if it does not block. */
static inline int64_t call_bytes(const struct call *call)
{
    return call_value(call, FIELD_BYTES, call_value(call, FIELD_ASKED, 0));
}

static inline bool kind_transfers(const struct kind *kind)
{
    return kind->op == OP_READ || kind->op == OP_WRITE;
}

static inline bool layer_does_io(enum layer layer)
{
    return !(LAYER_BIT(layer) &
             (LAYER_BIT(LAYER_USER) | LAYER_BIT(LAYER_MPI) | LAYER_BIT(LAYER_INTERNAL)));
}
