/* posix.c - a file through system calls. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "bench/measure/file.h"

static void check(bool succeeded, const char *doing)
{
    if (!succeeded)
        team_fail("cannot %s a file: %s", doing, g_strerror(errno));
}

static void posix_open(struct file *file, enum opening opening)
{
    static const int flags[] = {[OPEN_TO_READ] = O_RDONLY,
                                [OPEN_TO_WRITE] = O_WRONLY,
                                [OPEN_NEW] = O_WRONLY | O_CREAT | O_EXCL};

    file->descriptor = open(file->name, flags[opening] | (file->row->direct ? O_DIRECT : 0), 0600);
    file->writing = opening != OPEN_TO_READ;
    file->pointer = 0;
    check(file->descriptor >= 0, opening == OPEN_NEW ? "create" : "open");
}

static void nothing_to_do(struct file *file)
{
    (void)file;
}

static ssize_t move_once(struct file *file, struct extent place, char *data)
{
    int descriptor = file->descriptor;

    if (!measurement_is(file->row, AXIS_POINTER, POINTER_INDIVIDUAL))
        return file->writing ? pwrite(descriptor, data, place.bytes, place.start)
                             : pread(descriptor, data, place.bytes, place.start);
    if (file->pointer != place.start && lseek(descriptor, place.start, SEEK_SET) < 0)
        return -1;
    ssize_t moved =
        file->writing ? write(descriptor, data, place.bytes) : read(descriptor, data, place.bytes);
    file->pointer = place.start + MAX(moved, 0);
    return moved;
}

static void posix_move(struct file *file, struct extent part, char *data)
{
    while (part.bytes > 0 && !team_failure()) {
        struct extent place = layout_place(&file->layout, part);
        ssize_t moved = move_once(file, place, data);

        if (moved > 0) {
            part = (struct extent){part.start + moved, part.bytes - moved};
            data += moved;
        } else if (moved == 0 || errno != EINTR) {
            team_fail("cannot %s %" PRId64 " bytes at offset %" PRId64 ": %s",
                      file->writing ? "write" : "read", place.bytes, place.start,
                      moved ? g_strerror(errno) : "nothing was transferred");
        }
    }
}

static void posix_sync(struct file *file)
{
    check(fsync(file->descriptor) == 0, "sync");
}

static void posix_close(struct file *file)
{
    check(close(file->descriptor) == 0, "close");
    file->descriptor = -1;
}

static void posix_remove(struct file *file)
{
    check(unlink(file->name) == 0, "remove");
}

const struct file_api posix_api = {posix_open, nothing_to_do, posix_move,  nothing_to_do,
                                   posix_sync, posix_close,   posix_remove};
