/* window.h - the part of the file that an aggregator holds in memory during one round. */
#pragma once
#include "engine/collective/parcel.h"

/* Offsets other than `start` count from `start`. Make a new one for each round. */
struct window {
    const struct collective *collective;
    int64_t start;
    int64_t floor, ceiling; /* the part that lies in the aggregator's domain */
    int64_t low, high;      /* what parcels have touched, or what has been read; at first empty */
    int64_t bytes;          /* from parcels */
    int64_t readable;       /* the file ends here, if before `high` */
};

struct window window_at(const struct collective *collective, const struct domains *domains,
                        int domain, int64_t offset);

/* Writing: take parcels' data, then store them. Results are errno values. */
void window_take(struct window *window, const struct parcel *parcel, const char *data);
int window_store(struct window *window);

/* Reading: load what a parcel lacks, then give it its data. Returns the bytes in the file. */
bool window_lacks(const struct window *window, const struct parcel *parcel);
int window_load(struct window *window, const struct parcel *parcel);
int64_t window_give(const struct window *window, const struct parcel *parcel, char *data);
