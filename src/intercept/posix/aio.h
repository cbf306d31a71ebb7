/* aio.h - POSIX asynchronous I/O. glibc's threads do the work out of a wrapper's sight, so the
 * bytes are noted in the first call that finds a request finished. */
#pragma once
#include <aio.h>

#include "intercept/posix/call.h"

#define SUBMIT_FIELDS                                                                   \
    TRAIT_NONBLOCKING, .enter = {FIELD_PATH, FIELD_REQUEST, FIELD_OFFSET, FIELD_ASKED}, \
                       .leave = {FIELD_ERROR, FIELD_REQUEST}
#define SUBMIT_SYNC_FIELDS \
    TRAIT_NONBLOCKING, .enter = {FIELD_PATH, FIELD_REQUEST}, .leave = {FIELD_ERROR, FIELD_REQUEST}
#define REQUEST_FIELDS .enter = {FIELD_PATH, FIELD_REQUEST}, .leave = {FIELD_ERROR}
#define POLL_FIELDS TRAIT_POLL, .enter = {FIELD_PATH, FIELD_REQUEST}, .leave = {FIELD_FOUND}
#define WAIT_ANY_FIELDS TRAIT_ANY, .enter = {FIELD_PATH, FIELD_COUNT}, .leave = {FIELD_ERROR}
#define LIST_FIELDS .enter = {FIELD_PATH, FIELD_COUNT}, .leave = {FIELD_ERROR}

struct submission {
    struct call base;
    int64_t request;
};

/* Once submitted, a control block may be finished and freed by another thread at any time. */
void aio_submit_begin(struct submission *call, struct aiocb *block);
void aio_submit_end(const struct submission *call, int result);
/* Each entry of the list is recorded as an aio_read or aio_write inside the call. */
void aio_list_begin(struct call *call, struct aiocb *const *blocks, int count);

void aio_request_begin(struct call *call, const struct aiocb *block);
void aio_poll_end(const struct call *call, const struct aiocb *block, int result);
void aio_cancel_begin(struct call *call, int fd, const struct aiocb *block);

void aio_wait_begin(struct call *call, const struct aiocb *const *blocks, int count);
/* Notes those of the blocks that have finished. */
void aio_wait_end(const struct call *call, const struct aiocb *const *blocks, int count,
                  bool failed);
