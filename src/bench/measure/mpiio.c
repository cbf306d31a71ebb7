/* mpiio.c - a file through MPI-IO, in each of its twelve families of calls. */
#include <string.h>

#include "bench/measure/file.h"

static bool check(int code, const char *doing)
{
    char cause[MPI_MAX_ERROR_STRING];
    int length;

    if (code == MPI_SUCCESS)
        return true;
    MPI_Error_string(code, cause, &length);
    return team_fail("cannot %s a file through MPI-IO: %s", doing, g_strdelimit(cause, "\n", ' '));
}

static const char *verb(const struct file *file)
{
    return file->writing ? "write" : "read";
}

static void check_move(const struct file *file, int code, const MPI_Status *status, int bytes)
{
    int moved;

    if (!check(code, verb(file)))
        return;
    MPI_Get_count(status, MPI_BYTE, &moved);
    if (moved != bytes)
        team_fail("cannot %s a file through MPI-IO: %d of %d bytes were transferred", verb(file),
                  moved, bytes);
}

static void mpi_open(struct file *file, enum opening opening)
{
    /* Data sieving reads before it writes. */
    static const int modes[] = {[OPEN_TO_READ] = MPI_MODE_RDONLY,
                                [OPEN_TO_WRITE] = MPI_MODE_RDWR,
                                [OPEN_NEW] = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL};

    file->writing = opening != OPEN_TO_READ;
    file->pointer = 0;
    check(MPI_File_open(file->team.comm, file->name, modes[opening], file->hints, &file->handle),
          opening == OPEN_NEW ? "create" : "open");
}

static bool has_view(const struct file *file)
{
    return measurement_is(file->row, AXIS_PATTERN, PATTERN_NONCONTIGUOUS);
}

static void mpi_arrange(struct file *file)
{
    const struct layout *layout = &file->layout;
    MPI_Datatype piece, piece_and_hole;

    file->started = 0;
    for (int i = 0; i < MOST_IN_FLIGHT; i++)
        file->requests[i] = MPI_REQUEST_NULL;
    if (!has_view(file))
        return;
    MPI_Type_contiguous((int)layout->piece_bytes, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, layout->piece_bytes * layout->lanes, &piece_and_hole);
    MPI_Type_commit(&piece_and_hole);
    check(MPI_File_set_view(file->handle, layout->lane * layout->piece_bytes, MPI_BYTE,
                            piece_and_hole, "native", file->hints),
          "set the view of");
    MPI_Type_free(&piece_and_hole);
    MPI_Type_free(&piece);
}

/* Calls the form of a function that writes, or the one that reads. */
#define MOVE(write, read, ...) \
    (file->writing ? write(file->handle, __VA_ARGS__) : read(file->handle, __VA_ARGS__))

static int move_blocking(struct file *file, bool collective, MPI_Offset at, char *data, int bytes,
                         MPI_Status *status)
{
    switch (file->row->choice[AXIS_POINTER]) {
    case POINTER_EXPLICIT:
        if (collective)
            return MOVE(MPI_File_write_at_all, MPI_File_read_at_all, at, data, bytes, MPI_BYTE,
                        status);
        return MOVE(MPI_File_write_at, MPI_File_read_at, at, data, bytes, MPI_BYTE, status);
    case POINTER_INDIVIDUAL:
        if (collective)
            return MOVE(MPI_File_write_all, MPI_File_read_all, data, bytes, MPI_BYTE, status);
        return MOVE(MPI_File_write, MPI_File_read, data, bytes, MPI_BYTE, status);
    default:
        if (collective)
            return MOVE(MPI_File_write_ordered, MPI_File_read_ordered, data, bytes, MPI_BYTE,
                        status);
        return MOVE(MPI_File_write_shared, MPI_File_read_shared, data, bytes, MPI_BYTE, status);
    }
}

static int move_nonblocking(struct file *file, bool collective, MPI_Offset at, char *data,
                            int bytes, MPI_Request *request)
{
    switch (file->row->choice[AXIS_POINTER]) {
    case POINTER_EXPLICIT:
        if (collective)
            return MOVE(MPI_File_iwrite_at_all, MPI_File_iread_at_all, at, data, bytes, MPI_BYTE,
                        request);
        return MOVE(MPI_File_iwrite_at, MPI_File_iread_at, at, data, bytes, MPI_BYTE, request);
    case POINTER_INDIVIDUAL:
        if (collective)
            return MOVE(MPI_File_iwrite_all, MPI_File_iread_all, data, bytes, MPI_BYTE, request);
        return MOVE(MPI_File_iwrite, MPI_File_iread, data, bytes, MPI_BYTE, request);
    default:
        return MOVE(MPI_File_iwrite_shared, MPI_File_iread_shared, data, bytes, MPI_BYTE, request);
    }
}

/* The ordered calls have only a split form, of which one may be in flight. */
static int move_split(struct file *file, char *data, int bytes, MPI_Status *status)
{
    int code =
        MOVE(MPI_File_write_ordered_begin, MPI_File_read_ordered_begin, data, bytes, MPI_BYTE);

    if (code != MPI_SUCCESS)
        return code;
    return MOVE(MPI_File_write_ordered_end, MPI_File_read_ordered_end, data, status);
}

static void complete(struct file *file, int index)
{
    MPI_Status status = {0};

    if (file->requests[index] != MPI_REQUEST_NULL)
        check_move(file, MPI_Wait(&file->requests[index], &status), &status,
                   file->request_bytes[index]);
}

static void mpi_move(struct file *file, struct extent part, char *data)
{
    const struct measurement *row = file->row;
    bool collective = measurement_is(row, AXIS_ACCESS, ACCESS_COLLECTIVE);
    MPI_Offset at = has_view(file) ? part.start : layout_place(&file->layout, part).start;
    int bytes = (int)part.bytes; /* at most the buffer, which is at most 1 GiB */
    MPI_Status status = {0};

    if (team_failure() && !collective)
        return;
    if (measurement_is(row, AXIS_POINTER, POINTER_INDIVIDUAL) && file->pointer != at)
        check(MPI_File_seek(file->handle, at, MPI_SEEK_SET), "seek in");
    file->pointer = at + bytes;

    if (measurement_is(row, AXIS_MODE, MODE_BLOCKING)) {
        check_move(file, move_blocking(file, collective, at, data, bytes, &status), &status, bytes);
    } else if (collective && measurement_is(row, AXIS_POINTER, POINTER_SHARED)) {
        check_move(file, move_split(file, data, bytes, &status), &status, bytes);
    } else {
        int index = file->started++ % file->depth;

        file->request_bytes[index] = bytes;
        check(move_nonblocking(file, collective, at, data, bytes, &file->requests[index]),
              verb(file));
        complete(file, file->started % file->depth);
    }
}

static void mpi_wait(struct file *file)
{
    for (int i = 0; i < file->depth; i++)
        complete(file, (file->started + i) % file->depth);
}

static void mpi_sync(struct file *file)
{
    check(MPI_File_sync(file->handle), "sync");
}

static void mpi_close(struct file *file)
{
    check(MPI_File_close(&file->handle), "close");
}

static void mpi_remove(struct file *file)
{
    check(MPI_File_delete(file->name, file->hints), "remove");
}

const struct file_api mpi_api = {mpi_open, mpi_arrange, mpi_move,  mpi_wait,
                                 mpi_sync, mpi_close,   mpi_remove};
