/* lock.h - file locks, and the other jobs of fcntl.
 *
 * The kinds of these calls are, in this order: lock, unlock, test and, for fcntl, duplicate. */
#pragma once
#include "intercept/posix/call.h"

/* A length of 0 reaches to the end of the file, however far it grows. */
#define LOCK_FIELDS \
    .enter = {FIELD_PATH, FIELD_OFFSET, FIELD_LENGTH, FIELD_MODE}, .leave = {FIELD_ERROR}

void flock_begin(struct call *call, int fd, int operation);
void lockf_begin(struct call *call, int fd, int command, int64_t length);
void fcntl_begin(struct call *call, int fd, int command, const void *argument);
void fcntl_end(const struct call *call, int fd, int command, const void *argument, int result);
