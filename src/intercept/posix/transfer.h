/* transfer.h - reads, writes, copies and seeks on descriptors, and the offsets that they have.
 *
 * The position of a private file is followed by arithmetic. That of any other is asked of the
 * kernel before and after the call, and is unknown if the two answers show another mover. */
#pragma once
#include <sys/types.h>
#include <sys/uio.h>

#include "intercept/posix/call.h"

#define TRANSFER_FIELDS                               \
    .enter = {FIELD_PATH, FIELD_OFFSET, FIELD_ASKED}, \
    .leave = {FIELD_BYTES, FIELD_ERROR, FIELD_OFFSET}
/* For a call that does not say beforehand how much it moves. */
#define UNSIZED_FIELDS \
    .enter = {FIELD_PATH, FIELD_OFFSET}, .leave = {FIELD_BYTES, FIELD_ERROR, FIELD_OFFSET}
/* On return, the offset is the new position. */
#define SEEK_FIELDS \
    .enter = {FIELD_PATH, FIELD_OFFSET, FIELD_WHENCE}, .leave = {FIELD_OFFSET, FIELD_ERROR}

/* In place of an offset: at the file's position, which the call moves. */
enum { AT_POSITION = -1 };

enum placement {
    PLACED_BY_CALLER,
    PLACED_BY_COUNTING,
    PLACED_BY_KERNEL,  /* at a position that others move too */
    PLACED_AT_OWN_END, /* appended, and nobody else moves the position that results */
    PLACED_AT_END,
};

/* One file's part in a call. */
struct access {
    struct open_file *file; /* NULL if the descriptor is not a file */
    int64_t offset;
    int fd;
    uint32_t ticket;
    enum placement placement;
    bool moves; /* the position */
};

struct transfer {
    struct call base;
    struct access access;
};

struct copy {
    struct call base;
    struct access from, to;
};

void transfer_begin(struct transfer *call, int fd, int64_t offset, size_t size);
/* `flags` are those of pwritev2. */
void transfer_begin_vector(struct transfer *call, int fd, int64_t offset, const struct iovec *parts,
                           int count, int flags);
void transfer_end(struct transfer *call, ssize_t result);

/* The call's kinds are a write and then a read, which is used if only the source is a file. */
void copy_begin(struct copy *call, int from, const off_t *from_offset, int to,
                const off_t *to_offset, size_t size);
void copy_end(struct copy *call, ssize_t result);

void seek_begin(struct transfer *call, int fd, int64_t offset, int whence);
void seek_end(struct transfer *call, int64_t result);
