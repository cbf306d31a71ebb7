/* ranges.h - collects the byte ranges that calls touch, and hands them over sorted, in batches. */
#pragma once
#include "analyze/diagnosis/activities.h"

struct range {
    int64_t start, end;
    uint32_t file;  /* the index of its path */
    uint32_t owner; /* the collector's own number; touching ranges with the same one are joined */
};

/* Gets the ranges of one file, by start. */
typedef void range_visitor(void *state, const struct range *ranges, size_t count);

struct ranges;

struct ranges *ranges_new(const struct ledger *ledger, range_visitor *visit, void *state);
void ranges_free(struct ranges *ranges);

/* Whether this is the call of its operation that says best which bytes the program meant: the
 * MPI-IO call if there is one, since the library beneath it sieves and gathers. */
bool ranges_wanted(const struct call *call, const struct operation *operation);
/* Such a call's ranges, if they are known. It never hands over a batch. */
void ranges_add(struct ranges *ranges, struct extents *extents, const struct call *call,
                const struct operation *operation, uint32_t owner);
bool ranges_full(const struct ranges *ranges);
/* Hands over all ranges, and forgets them. */
void ranges_flush(struct ranges *ranges);
/* Whether accesses were left out for having too many pieces. */
bool ranges_skipped(const struct ranges *ranges);
