#include "intercept/mpi/backend/call.h"

#include <pthread.h>
#include <string.h>

static void replace_field(uint8_t *fields, size_t count, enum field old, enum field new)
{
    uint8_t *place = memchr(fields, old, count);

    if (place)
        *place = new;
}

static struct rec_kind make_kind(const struct entry *entry, const struct shape *shape)
{
    bool on_file = strncmp(entry->name, "MPI_File_", strlen("MPI_File_")) == 0;
    struct rec_kind kind = {
        .name = entry->name,
        .layer = on_file ? LAYER_MPI_IO : LAYER_MPI,
        .op = shape->op,
        .traits = shape->traits | entry->traits,
    };

    memcpy(kind.enter, shape->enter, sizeof kind.enter);
    memcpy(kind.leave, shape->leave, sizeof kind.leave);
    if (entry->request)
        kind.traits |= strstr(entry->name, "_init") ? TRAIT_PERSISTENT : TRAIT_NONBLOCKING;
    if (kind.traits & (TRAIT_PERSISTENT | TRAIT_NONBLOCKING)) {
        if (!memchr(kind.enter, FIELD_REQUEST, sizeof kind.enter))
            replace_field(kind.enter, sizeof kind.enter, FIELD_NONE, FIELD_REQUEST);
        memset(kind.leave + shape->early, FIELD_NONE, sizeof kind.leave - shape->early);
    }
    if (kind.traits & TRAIT_PERSISTENT) {
        replace_field(kind.enter, sizeof kind.enter, FIELD_BYTES, FIELD_ASKED);
        replace_field(kind.leave, sizeof kind.leave, FIELD_BYTES, FIELD_ASKED);
    }
    return kind;
}

static void prepare(const struct entry *entry, const struct shape *shape)
{
    static pthread_mutex_t preparing = PTHREAD_MUTEX_INITIALIZER;
    struct function *function = entry->function;

    pthread_mutex_lock(&preparing);
    if (!function->ready) {
        function->own = function->internal = make_kind(entry, shape);
        function->internal.layer = LAYER_INTERNAL;
        function->ready = true;
    }
    pthread_mutex_unlock(&preparing);
}

/* Whether the call deletes or copies attributes or raises an error, and sends nothing itself. */
static bool only_runs_callbacks(const struct rec_kind *kind)
{
    return kind->layer == LAYER_MPI && (kind->op == OP_FINALIZE || kind->op == OP_OTHER);
}

static bool is_internal(const struct mpi_call *call, const struct rec_kind *outer)
{
    const struct rec_kind *kind = &call->entry.function->own;

    /* The last call of a program's callback can be a jump, and then seems to come from the library.
     * What the libraries' own callbacks call only frees keys, operations and info objects. */
    if (only_runs_callbacks(outer) &&
        (kind->op != OP_OTHER || strcmp(kind->name, "MPI_Comm_free") == 0))
        return false;
    return library_owns(*call->entry.caller);
}

void call_enter_slowly(struct mpi_call *call, const struct shape *shape, const int64_t *values)
{
    const unsigned layers =
        LAYER_BIT(LAYER_MPI) | LAYER_BIT(LAYER_MPI_IO) | LAYER_BIT(LAYER_INTERNAL);
    struct function *function = call->entry.function;
    const struct rec_kind *outer = sonde_rec_inside(layers, call->entry.caller);

    if (!atomic_load_explicit(&function->ready, memory_order_acquire))
        prepare(&call->entry, shape);
    call->kind = outer && is_internal(call, outer) ? &function->internal : &function->own;
    call->record = sonde_rec_enter(call->kind, call->entry.caller, values);
}

void call_sign_operation(struct mpi_call *call)
{
    call->operation.origin = call->kind;
    call->operation.site = sonde_rec_site(call->record);
}

void call_add_request(struct mpi_call *call)
{
    call_sign_operation(call);
    request_add(call->entry.request, &call->operation);
}

void call_begin(struct mpi_call *call)
{
    static const struct shape shape = {OP_OTHER, .leave = {FIELD_ERROR}};

    call_enter(call, &shape, NULL);
}

void call_end(struct mpi_call *call, int code)
{
    call_leave(call, code, REC_VALUES(error_of(code)));
}

void call_end_with(struct mpi_call *call, int code, int64_t value)
{
    call_leave(call, code, REC_VALUES(error_of(code), value));
}

void tool_call_end(struct mpi_call *call, int code)
{
    call_leave(call, code, REC_VALUES(code == MPI_SUCCESS ? 0 : sonde_rec_text("MPI_T_ERR")));
}

void poll_begin(struct mpi_call *call)
{
    static const struct shape shape = {OP_OTHER, .leave = {FIELD_ERROR, FIELD_FOUND}};

    call_enter(call, &shape, NULL);
}

void poll_end(struct mpi_call *call, int code, const int *flag)
{
    if (code == MPI_SUCCESS && !*flag)
        sonde_rec_leave_idle(call->record, REC_VALUES(0, 0));
    else
        call_end_with(call, code, code == MPI_SUCCESS);
}
