/* links.h - the index of what ties processes together: messages, waiting, and accesses to files.
 *
 * Answers are records (series.h) with the values named here, after any leading numbers. */
#pragma once
#include "view/index/archive.h"
#include "view/window.h"

/* One reading of all calls in order of time. */
void links_build(struct archive *archive, const struct run *run);

/* From the send's start to the receive's end, for the messages that the window's processes
 * received. First comes 0, or an estimate of their number if they are too many to be given. */
enum {
    MESSAGE_SENDER,
    MESSAGE_RECEIVER,
    MESSAGE_THREADS,
    MESSAGE_BYTES,
    MESSAGE_TAG,
    MESSAGE_VALUES
};
GString *links_messages(struct archive *archive, const struct window *window);

/* The parts of calls in which a process waited for another to arrive; none below the window's
 * resolution. */
enum { WAIT_PROCESS, WAIT_THREAD, WAIT_AWAITED, WAIT_VALUES };
GString *links_waits(struct archive *archive, const struct window *window);

/* One layer's reads and writes of a file: COUNT pieces of LENGTH bytes, STRIDE apart. First comes N
 * if they are a sample of about one in N. `file` is the index of the path's name. */
enum {
    ACCESS_PROCESS,
    ACCESS_FLAGS,
    ACCESS_OFFSET,
    ACCESS_LENGTH,
    ACCESS_COUNT,
    ACCESS_STRIDE,
    ACCESS_VALUES,
};
enum { ACCESS_WRITES = 1, ACCESS_HAS_GAPS = 2 /* only the bounds of its pieces are given */ };
GString *links_accesses(struct archive *archive, uint32_t file, enum layer layer,
                        const struct window *window);
