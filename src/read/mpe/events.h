/* events.h - reads the MPE events of one stream, and says which start each end belongs to. */
#pragma once
#include "read/clock.h"
#include "read/decoder.h"
#include "read/mpe/roles.h"

#define NO_START UINT64_MAX

struct event {
    const struct role *role;
    const struct site *site;
    int64_t time, data;
    uint32_t thread;
    uint64_t number; /* among the stream's events */
    uint64_t closes; /* the number of the start that it ends, or NO_START */
    struct payload payload;
};

struct events {
    struct decoder decoder;
    struct clock_segment segment;
    uint64_t count;
    uint32_t thread;
    GHashTable *open; /* by id: an array of the numbers of its starts that have no end so far */
};

void events_init(struct events *events, const struct process *process, const struct block *blocks,
                 size_t count, struct loader *loader);
void events_clear(struct events *events);
/* False at the stream's end. */
bool events_next(struct events *events, struct event *event);
