/* summary.h - summary mode: a thread's counters and calls in progress, kept in live blocks, so that
 * they survive a kill as events do. Only the owning thread calls these. */
#pragma once
#include "format/block.h"
#include "format/state.h"
#include "record/frame.h"

struct summary {
    struct live *thread_block; /* NULL until the first call */
    struct thread_state *state;
    uint32_t stream, thread;
    uint32_t shown; /* calls in progress, of which `state` holds the outermost */

    struct live *rows_block; /* the newest */
    uint32_t rows_blocks;
    size_t rows_used, rows_capacity;

    struct row **index; /* by hash, at most half full */
    size_t index_size, row_count;
};

/* `frames` is the bottom of the stack on which `frame` is the top. */

/* Shows the call as in progress, and puts its start and values into the frame. */
void summary_enter(struct summary *summary, struct frame *frame, const int64_t *values);
/* These count it. */
void summary_leave(struct summary *summary, struct frame *frames, struct frame *frame,
                   const int64_t *values, uint64_t now);
void summary_abandon(struct summary *summary, struct frame *frames, struct frame *frame,
                     uint64_t now);
void summary_instant(struct summary *summary, struct frame *frames, struct frame *frame,
                     const int64_t *values);
