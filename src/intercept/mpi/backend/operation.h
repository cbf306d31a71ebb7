/* operation.h - a transfer that may outlive its call, and the notes that tie it to later calls. */
#pragma once
#include "intercept/mpi/backend/groups.h"
#include "record/record.h"

enum operation_sort {
    OPERATION_FIXED,   /* a message or one-sided access whose status tells nothing new */
    OPERATION_RECEIVE, /* its status has the source, the tag and the size */
    OPERATION_COLLECTIVE,
    OPERATION_FILE,
};

struct operation {
    enum operation_sort sort;
    bool cancel_asked; /* set by its request; without it, statuses leave that flag undefined */
    int64_t id, comm;
    int64_t bytes; /* sent, or asked for */
    struct rec_kind *origin;
    int64_t site;
    union {
        struct {
            const struct ranks *peers;
            int peer, tag;
        } message;
        int64_t received; /* in a collective */
        struct {
            struct file *file;
            int64_t path, view, offset;
        } access;
    };
};

/* What a receive has got. */
struct arrival {
    int peer, tag;
    int64_t bytes;
};

void operation_note_start(struct rec_call record, const struct operation *operation);
void operation_note_done(struct rec_call record, const struct operation *operation,
                         const MPI_Status *status, int code);
struct arrival operation_arrival(const struct operation *operation, const MPI_Status *status,
                                 int code);
/* The bytes that a file access has moved. */
int64_t operation_moved(const struct operation *operation, const MPI_Status *status, int code);
