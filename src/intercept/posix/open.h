/* open.h - calls that make, duplicate and close descriptors. */
#pragma once
#include "intercept/posix/call.h"

#define OPEN_FIELDS \
    .enter = {FIELD_PATH, FIELD_MODE, FIELD_FLAGS}, .leave = {FIELD_FD, FIELD_ERROR, FIELD_PATH}
#define DUP_FIELDS .enter = {FIELD_PATH}, .leave = {FIELD_FD, FIELD_ERROR}

struct opening {
    struct call base;
    int64_t path;
    bool appends;
    bool named; /* the path that was given is the file's own */
};

void open_begin(struct opening *call, int directory, const char *path, int flags);
/* For a call that chooses the name. `pattern` may be NULL. */
void open_begin_unnamed(struct opening *call, const char *pattern, int flags);
/* `fd` is negative on failure. */
void open_end(struct opening *call, int fd);

void open_stream_begin(struct opening *call, const char *path, const char *mode);
void open_stream_end(struct opening *call, FILE *stream);
/* For freopen, which closes `stream` first. */
void reopen_begin(struct opening *call, const char *path, const char *mode, FILE *stream);
void fdopen_end(const struct call *call, int fd, FILE *stream);

/* `target` is the number that was asked for, or -1 for any. */
void dup_begin(struct call *call, int fd, int target);
void dup_end(const struct call *call, int fd, int result);

void close_begin(struct call *call, int fd);
