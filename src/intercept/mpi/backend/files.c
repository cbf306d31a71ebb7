#include "intercept/mpi/backend/files.h"

#include <stdio.h>

#include "intercept/mpi/backend/file_texts.h"

static struct handle_table files;
/* Stands in for null and invalid handles. */
static struct file no_file = {.position = -1};

/* Also leaves the file in the call's operation, for the call's end. */
static struct file *use_file(struct mpi_call *call, MPI_File handle)
{
    struct file *file = handles_find(&files, HANDLE_KEY(handle));

    return call->operation.access.file = file ? file : &no_file;
}

static void set_position(struct file *file, int64_t position)
{
    atomic_store_explicit(&file->position, position, memory_order_relaxed);
}

/* -1 if there is none. In an empty view, libraries divide by zero to find it. */
static int64_t position_of(struct file *file)
{
    MPI_Offset position = file->position;

    if (position < 0 && file->view.etype_size > 0 && !file->sequential) {
        sonde_rec_suspend();
        if (PMPI_File_get_position(file->handle, &position) != MPI_SUCCESS)
            position = -1;
        sonde_rec_resume();
        set_position(file, position);
    }
    return position;
}

/* For a shape whose enter fields are PATH, COMM and up to two more. */
static void enter_file(struct mpi_call *call, const struct shape *shape, MPI_File handle,
                       int64_t third, int64_t fourth)
{
    const struct file *file = use_file(call, handle);

    call_enter(call, shape, REC_VALUES(file->path, file->comm, third, fourth));
}

static void leave_with_hints(struct mpi_call *call, int code, MPI_File handle)
{
    sonde_rec_stop(call->record);
    call_end_with(call, code, code == MPI_SUCCESS && handle ? hints_in_effect(handle) : 0);
}

void open_begin(struct mpi_call *call, struct file *file, MPI_Comm comm, const char *name, int mode,
                MPI_Info info)
{
    static const struct shape shape = {OP_OPEN,
                                       .enter = {FIELD_PATH, FIELD_COMM, FIELD_MODE, FIELD_HINTS},
                                       .leave = {FIELD_ERROR, FIELD_HINTS_USED, FIELD_PATH}};

    *file = (struct file){
        .path = file_path(name),
        .comm = comm_copy(comm_next_child(comm), "").id,
        .position = mode & MPI_MODE_APPEND ? -1 : 0,
        .sequential = mode & MPI_MODE_SEQUENTIAL,
    };
    call_enter(call, &shape,
               REC_VALUES(file->path, file->comm, file_mode(name, mode), hints_given(info)));
}

void open_end(struct mpi_call *call, int code, struct file *file, const char *name,
              const MPI_File *handle)
{
    int64_t hints = 0;

    sonde_rec_stop(call->record);
    /* Once the program's error handler has returned, MPICH 5 reports a failure as success. */
    if (code == MPI_SUCCESS && handle && *handle && *handle != MPI_FILE_NULL) {
        file->handle = *handle;
        file->path = file_path(name);
        file->view = view_describe(0, MPI_BYTE, MPI_BYTE, "native");
        handles_add(&files, HANDLE_KEY(*handle), file, sizeof *file);
        hints = hints_in_effect(*handle);
    }
    call_leave(call, code, REC_VALUES(error_of(code), hints, file->path));
}

void close_begin(struct mpi_call *call, const MPI_File *handle)
{
    static const struct shape shape = {OP_CLOSE, .enter = {FIELD_PATH, FIELD_COMM},
                                       .leave = {FIELD_ERROR}};

    enter_file(call, &shape, handle ? *handle : MPI_FILE_NULL, 0, 0);
}

void close_end(struct mpi_call *call, int code)
{
    if (code == MPI_SUCCESS)
        handles_remove(&files, &call->operation.access.file->item);
    call_end(call, code);
}

void delete_begin(struct mpi_call *call, const char *name, MPI_Info info)
{
    static const struct shape shape = {OP_METADATA, .enter = {FIELD_PATH, FIELD_HINTS},
                                       .leave = {FIELD_ERROR}};

    call_enter(call, &shape, REC_VALUES(file_path(name), hints_given(info)));
}

#define ACCESS_SHAPE(op)                                                     \
    {                                                                        \
        op, .enter = {FIELD_PATH,  FIELD_COMM,     FIELD_VIEW, FIELD_OFFSET, \
                      FIELD_COUNT, FIELD_DATATYPE, FIELD_ASKED},             \
            .leave = {FIELD_ERROR, FIELD_BYTES}, .early = 1                  \
    }

void access_begin(struct mpi_call *call, enum op op, MPI_File handle, const MPI_Offset *offset,
                  int64_t count, MPI_Datatype type)
{
    static const struct shape reads = ACCESS_SHAPE(OP_READ), writes = ACCESS_SHAPE(OP_WRITE);
    struct file *file = use_file(call, handle);
    struct defined_type datatype =
        count > 0 ? datatype_describe(type) : (struct defined_type){0, 0};
    struct operation *access = &call->operation;
    bool deferred = call->entry.request || call->entry.traits & TRAIT_NONBLOCKING;

    access->sort = OPERATION_FILE;
    access->id = deferred ? request_new_id() : 0;
    access->comm = file->comm;
    access->bytes = count * datatype.size;
    access->access.path = file->path;
    access->access.view = file->view.id;
    if (offset)
        access->access.offset = *offset;
    else
        access->access.offset = call->entry.traits & TRAIT_SHARED_POINTER ? -1 : position_of(file);
    call_enter(call, op == OP_READ ? &reads : &writes,
               REC_VALUES(file->path, file->comm, file->view.id, access->access.offset, count,
                          datatype.id, access->bytes, access->id));
}

static void advance_pointer(const struct operation *access, int code)
{
    struct file *file = access->access.file;
    int64_t etype_size = file->view.etype_size;

    if (code == MPI_SUCCESS && access->access.offset >= 0 && etype_size > 0 &&
        access->bytes % etype_size == 0)
        set_position(file, access->access.offset + access->bytes / etype_size);
    else
        file_lose_position(file);
}

void access_end(struct mpi_call *call, int code, bool moves_pointer)
{
    struct operation *access = &call->operation;

    if (moves_pointer)
        advance_pointer(access, code);
    if (!access->id) {
        call_end_with(call, code, operation_moved(access, call->status, code));
        return;
    }
    if (!call->entry.request && code == MPI_SUCCESS) {
        call_sign_operation(call);
        access->access.file->split = *access;
    }
    call_end(call, code);
}

void split_finish_begin(struct mpi_call *call, MPI_File handle)
{
    static const struct shape shape = {
        OP_COMPLETE, .enter = {FIELD_PATH, FIELD_COMM, FIELD_REQUEST}, .leave = {FIELD_ERROR}};
    const struct file *file = use_file(call, handle);

    call_enter(call, &shape, REC_VALUES(file->path, file->comm, file->split.id));
}

void split_finish_end(struct mpi_call *call, int code)
{
    struct operation *split = &call->operation.access.file->split;

    if (split->id)
        operation_note_done(call->record, split, call->status, code);
    split->id = 0;
    call_end(call, code);
}

/* WHENCE has libc's values, and OFFSET ends as the new position. */
void seek_begin(struct mpi_call *call, MPI_File handle, MPI_Offset offset, int whence)
{
    static const struct shape shape = {
        OP_SEEK, .enter = {FIELD_PATH, FIELD_COMM, FIELD_OFFSET, FIELD_WHENCE},
        .leave = {FIELD_ERROR, FIELD_OFFSET}};
    int origin = whence == MPI_SEEK_SET ? SEEK_SET : whence == MPI_SEEK_CUR ? SEEK_CUR : SEEK_END;

    enter_file(call, &shape, handle, offset, origin);
}

void seek_end(struct mpi_call *call, int code, MPI_Offset offset, int whence)
{
    struct file *file = call->operation.access.file;
    int64_t position = whence == MPI_SEEK_SET ? offset : -1;

    if (code == MPI_SUCCESS && !(call->entry.traits & TRAIT_SHARED_POINTER)) {
        if (whence == MPI_SEEK_CUR && file->position >= 0)
            position = file->position + offset;
        set_position(file, position);
        position = position_of(file);
    }
    call_end_with(call, code, code == MPI_SUCCESS ? position : -1);
}

void set_view_begin(struct mpi_call *call, MPI_File handle, const struct view *view, MPI_Info info)
{
    static const struct shape shape = {OP_VIEW,
                                       .enter = {FIELD_PATH, FIELD_COMM, FIELD_VIEW, FIELD_HINTS},
                                       .leave = {FIELD_ERROR, FIELD_HINTS_USED}};

    enter_file(call, &shape, handle, view->id, hints_given(info));
}

void set_view_end(struct mpi_call *call, int code, const struct view *view)
{
    struct file *file = call->operation.access.file;

    if (code == MPI_SUCCESS && file != &no_file) {
        file->view = *view;
        set_position(file, 0);
    }
    leave_with_hints(call, code, file->handle);
}

void set_info_begin(struct mpi_call *call, MPI_File handle, MPI_Info info)
{
    static const struct shape shape = {OP_OTHER, .enter = {FIELD_PATH, FIELD_COMM, FIELD_HINTS},
                                       .leave = {FIELD_ERROR, FIELD_HINTS_USED}};

    enter_file(call, &shape, handle, hints_given(info), 0);
}

void set_info_end(struct mpi_call *call, int code)
{
    leave_with_hints(call, code, call->operation.access.file->handle);
}

void get_size_begin(struct mpi_call *call, MPI_File handle)
{
    static const struct shape shape = {OP_STAT, .enter = {FIELD_PATH, FIELD_COMM},
                                       .leave = {FIELD_ERROR, FIELD_LENGTH}};

    enter_file(call, &shape, handle, 0, 0);
}

void get_position_begin(struct mpi_call *call, MPI_File handle)
{
    static const struct shape shape = {OP_OTHER, .enter = {FIELD_PATH, FIELD_COMM},
                                       .leave = {FIELD_ERROR, FIELD_OFFSET}};

    enter_file(call, &shape, handle, 0, 0);
}

void resize_begin(struct mpi_call *call, MPI_File handle, MPI_Offset size)
{
    static const struct shape shape = {OP_METADATA, .enter = {FIELD_PATH, FIELD_COMM, FIELD_LENGTH},
                                       .leave = {FIELD_ERROR}};

    enter_file(call, &shape, handle, size, 0);
}

void sync_begin(struct mpi_call *call, MPI_File handle)
{
    static const struct shape shape = {OP_SYNC, .enter = {FIELD_PATH, FIELD_COMM},
                                       .leave = {FIELD_ERROR}};

    enter_file(call, &shape, handle, 0, 0);
}

void set_atomicity_begin(struct mpi_call *call, MPI_File handle, int atomic)
{
    static const struct shape shape = {OP_OTHER, .enter = {FIELD_PATH, FIELD_COMM, FIELD_FLAGS},
                                       .leave = {FIELD_ERROR}};

    enter_file(call, &shape, handle, atomic != 0, 0);
}

void file_call_begin(struct mpi_call *call, MPI_File handle)
{
    static const struct shape shape = {OP_OTHER, .enter = {FIELD_PATH, FIELD_COMM},
                                       .leave = {FIELD_ERROR}};

    enter_file(call, &shape, handle, 0, 0);
}
