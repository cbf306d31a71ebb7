#include "intercept/posix/call.h"

#include <errno.h>
#include <fcntl.h>

int64_t call_error_number(int number)
{
    int saved = errno;

    errno = number;
    int64_t error = call_errno(number != 0);
    errno = saved;
    return error;
}

int64_t call_path(int directory, const char *path)
{
    if (path && *path)
        return sonde_rec_path(directory, path);
    struct open_file *file = descriptor_file(directory);

    return file ? file->path : 0;
}

int call_folder_descriptor(DIR *folder)
{
    return folder ? dirfd(folder) : -1;
}

void call_on_range(struct call *call, int fd, int64_t first, int64_t second)
{
    struct open_file *file = descriptor_file(fd);

    if (file)
        call_enter(call, REC_VALUES(file->path, first, second));
}

void call_on_descriptor(struct call *call, int fd)
{
    call_on_range(call, fd, fd, 0);
}

void call_on_path(struct call *call, int directory, const char *path, int64_t length)
{
    if (directory != AT_FDCWD && (!path || !*path))
        call_on_range(call, directory, length, 0);
    else if (sonde_rec_active())
        call_enter(call, REC_VALUES(call_path(directory, path), length));
}

void call_on_paths(struct call *call, int directory, const char *path, int new_directory,
                   const char *new_path)
{
    if (sonde_rec_active())
        call_enter(call,
                   REC_VALUES(call_path(directory, path), call_path(new_directory, new_path)));
}

void call_end(const struct call *call, bool failed)
{
    if (call->record.stream)
        sonde_rec_leave(call->record, REC_VALUES(call_errno(failed)));
}

void call_end_with(const struct call *call, int error_number)
{
    if (call->record.stream)
        sonde_rec_leave(call->record, REC_VALUES(call_error_number(error_number)));
}
