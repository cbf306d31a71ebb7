/* call.h - one MPI call on its way through a wrapper.
 *
 * A wrapper declares it with CALL, passes it to a family's X_begin, calls the library, and passes
 * it to the matching X_end. Handles are tracked whether or not the call is being recorded. */
#pragma once
#include <stdatomic.h>

#include "intercept/mpi/backend/library.h"
#include "intercept/mpi/backend/requests.h"
#include "record/record.h"

/* The fields that a family of functions has in common. `leave` starts with ERROR.
 *
 * A function that makes a request also gets REQUEST, as its last enter value, and has only the
 * first `early` leave fields. In a persistent one, ASKED stands in for BYTES. */
struct shape {
    enum op op;
    unsigned traits;
    uint8_t enter[ENTER_FIELDS_MAX];
    uint8_t leave[LEAVE_FIELDS_MAX];
    uint8_t early;
};

/* Filled in at the first call. */
struct function {
    atomic_bool ready;
    struct rec_kind own, internal; /* as the program calls it, and as the library does */
};

struct entry {
    struct function *function;
    const char *name;
    unsigned traits;
    rec_caller caller;
    MPI_Request *request; /* where the call puts a new one, or NULL */
};

struct mpi_call {
    struct entry entry;
    struct rec_kind *kind;
    struct rec_call record;
    struct operation operation;
    const MPI_Status *status;
    MPI_Status spare_status;
};

/* The last argument is the function's MPI_Request * for a new request, or empty. */
#define CALL(function_name, own_traits, ...)                                         \
    static struct function own_function;                                             \
    struct mpi_call call;                                                            \
    call.entry = (struct entry)                                                      \
    {                                                                                \
        &own_function, #function_name, own_traits, .caller = REC_CALLER, __VA_ARGS__ \
    }

/* Gets a status from the library even if the program ignores it. */
#define KEEP_STATUS(argument) (argument = call_keep_status(&call, argument))

static inline MPI_Status *call_keep_status(struct mpi_call *call, MPI_Status *status)
{
    if (status == MPI_STATUS_IGNORE) {
        call->spare_status = (MPI_Status){0};
        status = &call->spare_status;
    }
    call->status = status;
    return status;
}

void call_enter_slowly(struct mpi_call *call, const struct shape *shape, const int64_t *values);

static inline void call_enter(struct mpi_call *call, const struct shape *shape,
                              const int64_t *values)
{
    call->kind = &call->entry.function->own;
    call->record = sonde_rec_enter_again(call->kind, call->entry.caller, values);
    if (!call->record.stream)
        call_enter_slowly(call, shape, values);
}

/* The value for REQUEST, which the call's operation keeps: a new id if it makes a request. */
static inline int64_t call_request_id(struct mpi_call *call)
{
    return call->operation.id = call->entry.request ? request_new_id() : 0;
}

/* Completes call->operation, so that it can outlive the call. */
void call_sign_operation(struct mpi_call *call);
void call_add_request(struct mpi_call *call);

/* Ends the call, and keeps its operation if it has made a request. */
static inline void call_leave(struct mpi_call *call, int code, const int64_t *values)
{
    if (call->entry.request && code == MPI_SUCCESS)
        call_add_request(call);
    sonde_rec_leave(call->record, values);
}

/* A call with no fields. */
void call_begin(struct mpi_call *call);
/* Ends a call that leaves with ERROR alone, or with one more value. */
void call_end(struct mpi_call *call, int code);
void call_end_with(struct mpi_call *call, int code, int64_t value);
/* For the tool interface, whose errors have no class. */
void tool_call_end(struct mpi_call *call, int code);

/* A poll with no fields. poll_end suits any shape that leaves with ERROR and FOUND. */
void poll_begin(struct mpi_call *call);
void poll_end(struct mpi_call *call, int code, const int *flag);
