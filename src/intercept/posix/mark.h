/* mark.h - follows a stream's position from one wrapped call to the next, and finds the bytes that
 * moved in between. The caller holds the stream's lock. */
#pragma once
#include "intercept/posix/descriptor.h"

/* A stream for the length of one call. */
struct tracked_stream {
    FILE *stream;
    struct open_file *file; /* NULL if the stream is not on a file */
    struct stream_mark *mark;
    int64_t start; /* the position, or -1 */
};

/* Bytes that moved with no wrapped call. */
struct unseen {
    int64_t offset, bytes;
    bool written;
};

/* ftello, unrecorded and keeping errno. */
int64_t mark_tell(FILE *stream);

/* The program's position, from the kernel's; or -1. */
int64_t mark_ask_position(const struct tracked_stream *at, bool writes);

/* Whether nothing but this stream moves the position, so that it tells the stream's bytes. */
bool mark_owns_position(const struct tracked_stream *at);

/* Moves the mark past bytes that were read or written. Returns those not counted before. */
int64_t mark_advance(struct stream_mark *mark, int64_t bytes, bool written);

/* Brings the mark up to date before a call. The position of a shared file is asked once for each
 * buffer, and after a call on the descriptor itself. */
struct unseen mark_catch_up(struct tracked_stream *at, bool writes);

/* Compares the position with the mark, after mark_catch_up. */
struct unseen mark_reconcile(struct tracked_stream *at);

/* Marks the buffer as the call left it. `moved` is how far the call took the position. */
void mark_leave(struct tracked_stream *at, int64_t moved);
