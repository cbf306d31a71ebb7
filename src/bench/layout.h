/* layout.h - where a rank's data lies in its file.
 *
 * In one repetition a rank moves a stream of `requests` times `bytes` bytes. Every pattern cuts
 * that stream into pieces, and lays the pieces of its lanes (one per rank) in rotation. */
#pragma once
#include "bench/plan.h"

struct layout {
    int64_t piece_bytes, stream_bytes;
    int lanes, lane;
    int64_t request_bytes, call_bytes; /* a request larger than the buffer takes several calls */
    int64_t calls;
};

/* A run of bytes, in the stream or in the file. */
struct extent {
    int64_t start, bytes;
};

struct layout layout_make(const struct measurement *row, const struct settings *settings, int rank);
/* The part of the stream that the call with this index moves. */
struct extent layout_call(const struct layout *layout, int64_t index);
/* Where `part` of the stream begins in the file, and how much of it is contiguous there. */
struct extent layout_place(const struct layout *layout, struct extent part);
/* The size of the file once all its ranks have written. */
int64_t layout_file_bytes(const struct layout *layout, int ranks);
