/* window.h - the part of a run that the page asks for, and how finely. */
#pragma once
#include "read/run.h"

enum { SHIFT_MAX = 62 };

struct window {
    int64_t from, to;
    unsigned shift;    /* what is shorter than 2^shift nanoseconds may be merged or left out */
    GArray *processes; /* their indexes, as uint32_t, rising */
    unsigned layers;   /* LAYER_BITs */
    bool inner;        /* calls made inside other calls are wanted too */
    size_t limit;      /* of messages or file accesses */
    int64_t low, high; /* offsets in a file */
};

/* The whole run in full detail. Its processes are to be freed with window_clear. */
static inline struct window window_of_run(const struct run *run)
{
    struct window window = {.to = run->duration,
                            .layers = ALL_LAYERS,
                            .inner = true,
                            .limit = SIZE_MAX,
                            .high = INT64_MAX};

    window.processes = g_array_sized_new(false, false, sizeof(uint32_t), run->processes->len);
    for (uint32_t i = 0; i < run->processes->len; i++)
        g_array_append_val(window.processes, i);
    return window;
}

static inline void window_clear(struct window *window)
{
    g_clear_pointer(&window->processes, g_array_unref);
}
