/* workspace.h - all the memory of an exchange. It is allocated before the ranks commit to one, so
 * nothing can run out midway, and kept for the file's next. Pages cost only once they are used. */
#pragma once
#include "engine/collective/collective.h"
#include "engine/collective/queue.h"

enum {
    SLOTS = 8,  /* parcels in flight from a rank, and to an aggregator */
    PROBES = 15 /* for each border, in one step of the search */
};

/* A border lies between two offsets, with so many bytes of data below each. */
struct bracket {
    int64_t low, high;
    int64_t below_low, below_high;
};

struct workspace {
    int64_t window_size;
    int64_t parcel_size;
    int64_t *borders;
    struct bracket *brackets;
    int64_t *probes;
    struct turn *outgoing_turns; /* one for each aggregator */
    char *outgoing_parcels;      /* SLOTS of them */

    /* On aggregators only */
    int domain;                  /* the rank's place among them, or -1 */
    struct turn *incoming_turns; /* one for each rank */
    char *incoming_parcels;      /* SLOTS of them */
    char *window, *old_contents;
    uint64_t *coverage; /* a bit for each byte of the window; clear between rounds */
};

struct workspace *workspace_new(const struct collective *collective);
void workspace_free(struct workspace *workspace);
