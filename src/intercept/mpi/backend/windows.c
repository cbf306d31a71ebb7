#include "intercept/mpi/backend/windows.h"

static struct handle_table windows;

static struct communicator *window_find(MPI_Win handle)
{
    struct communicator *window = handles_find(&windows, HANDLE_KEY(handle));

    return window ? window : &no_communicator;
}

struct lineage window_create_begin(struct mpi_call *call, MPI_Comm comm)
{
    static const struct shape shape = {OP_COLLECTIVE, .enter = {FIELD_COMM},
                                       .leave = {FIELD_ERROR, FIELD_WINDOW}};
    struct lineage lineage = comm_next_child(comm);

    call_enter(call, &shape, REC_VALUES(lineage.parent->id));
    return lineage;
}

void window_create_end(struct mpi_call *call, int code, struct lineage lineage, const MPI_Win *made)
{
    struct communicator window = {0};

    if (code == MPI_SUCCESS) {
        window = comm_copy(lineage, "");
        handles_add(&windows, HANDLE_KEY(*made), &window, sizeof window);
    }
    call_end_with(call, code, window.id);
}

static void enter_together(struct mpi_call *call, const struct communicator *window)
{
    static const struct shape shape = {OP_WINDOW_SYNC, .enter = {FIELD_WINDOW, FIELD_COMM},
                                       .leave = {FIELD_ERROR}};

    call_enter(call, &shape, REC_VALUES(window->id, window->id));
}

struct communicator *window_free_begin(struct mpi_call *call, const MPI_Win *handle)
{
    struct communicator *window = handle ? window_find(*handle) : &no_communicator;

    enter_together(call, window);
    return window;
}

void window_free_end(struct mpi_call *call, int code, struct communicator *window)
{
    if (code == MPI_SUCCESS)
        handles_remove(&windows, &window->item);
    call_end(call, code);
}

static void enter_access(struct mpi_call *call, enum op op, int64_t bytes, int rank, MPI_Win handle)
{
    const struct shape shape = {op, .enter = {FIELD_WINDOW, FIELD_PEER, FIELD_BYTES},
                                .leave = {FIELD_ERROR, FIELD_BYTES}, .early = 2};
    const struct communicator *window = window_find(handle);
    struct operation *operation = &call->operation;

    operation->sort = OPERATION_FIXED;
    operation->comm = window->id;
    operation->bytes = rank == MPI_PROC_NULL ? 0 : bytes;
    operation->message.peer = ranks_peer(window->peers, rank);
    operation->message.tag = TAG_ANY;
    call_enter(
        call, &shape,
        REC_VALUES(window->id, operation->message.peer, operation->bytes, call_request_id(call)));
}

void put_begin(struct mpi_call *call, int64_t bytes, int rank, MPI_Win window)
{
    enter_access(call, OP_PUT, bytes, rank, window);
}

void get_begin(struct mpi_call *call, int64_t bytes, int rank, MPI_Win window)
{
    enter_access(call, OP_GET, bytes, rank, window);
}

void fence_begin(struct mpi_call *call, MPI_Win window)
{
    enter_together(call, window_find(window));
}

void target_sync_begin(struct mpi_call *call, int rank, MPI_Win handle)
{
    static const struct shape shape = {OP_WINDOW_SYNC, .enter = {FIELD_WINDOW, FIELD_PEER},
                                       .leave = {FIELD_ERROR}};
    const struct communicator *window = window_find(handle);

    call_enter(call, &shape, REC_VALUES(window->id, ranks_peer(window->peers, rank)));
}

void window_sync_begin(struct mpi_call *call, MPI_Win window)
{
    static const struct shape shape = {OP_WINDOW_SYNC, .enter = {FIELD_WINDOW},
                                       .leave = {FIELD_ERROR}};

    call_enter(call, &shape, REC_VALUES(window_find(window)->id));
}

void window_test_begin(struct mpi_call *call, MPI_Win window)
{
    static const struct shape shape = {OP_WINDOW_SYNC, .enter = {FIELD_WINDOW},
                                       .leave = {FIELD_ERROR, FIELD_FOUND}};

    call_enter(call, &shape, REC_VALUES(window_find(window)->id));
}

void window_call_begin(struct mpi_call *call, MPI_Win window)
{
    static const struct shape shape = {OP_OTHER, .enter = {FIELD_WINDOW}, .leave = {FIELD_ERROR}};

    call_enter(call, &shape, REC_VALUES(window_find(window)->id));
}
