/* ledger.h - books the steps of MPI-IO calls, whether they were traced or counted. */
#pragma once
#include "analyze/inside.h"

struct entry {
    struct inside inside;
    /* Time before the last rank came: in messages, and outside all steps. */
    int64_t wait_in_messages, wait_in_gaps;
    GHashTable *aggregators; /* a set of ranks, or NULL */
};

/* One or more like calls, made by the MPI library or the engine for an MPI-IO call. */
struct step {
    const struct kind *kind;
    const struct name *path;
    int64_t count, time, bytes;
};

enum round_mark { NO_MARK, ROMIO_ROUND, ENGINE_ROUND };

struct ledger {
    GHashTable *found;
    GPtrArray *entries;
    uint8_t *round_marks; /* enum round_mark, by kind */
};

void ledger_init(struct ledger *ledger, const struct run *run);
struct entry *ledger_entry(struct ledger *ledger, const struct kind *kind, const struct name *path);
/* Makes each entry's parts add up, and sorts the entries. */
void ledger_settle(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

/* Returns the part that got the step's time; PART_COMPUTE for a mere frame round other steps. */
enum part entry_book(struct entry *entry, const struct step *step);
void entry_add_aggregator(struct entry *entry, int rank);

/* Whether a kind only frames steps: a phase of the engine, or MPI-IO that the library calls. */
static inline bool kind_is_frame(const struct kind *kind)
{
    return kind->layer == LAYER_INTERNAL &&
           (kind->op == OP_PHASE || (kind->op >= OP_OPEN && kind->op <= OP_VIEW));
}

static inline bool kind_transfers(const struct kind *kind)
{
    return kind->op == OP_READ || kind->op == OP_WRITE;
}

/* ROMIO's two-phase I/O makes one all-to-all for the requests and then one in each round. */
static inline int64_t rounds_of(enum round_mark mark, int64_t marks)
{
    return mark == ROMIO_ROUND ? marks - 1 : marks;
}

/* Books what a process counted in summary mode. */
void ledger_add_tallies(struct ledger *ledger, const struct process *process);
