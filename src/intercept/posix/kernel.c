#include "intercept/posix/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/record.h"

static long ask(long number, long a, long b, long c, long d, long e)
{
    int saved = errno;
    long result = syscall(number, a, b, c, d, e);

    if (result < 0)
        result = -errno;
    errno = saved;
    return result;
}

static bool get_status(int fd, struct stat *status)
{
    return ask(SYS_fstat, fd, (long)status, 0, 0, 0) == 0;
}

/* Asks for the type alone: fstat makes a parallel file system fetch the size from its servers.
 * Old kernels and some containers refuse statx. */
static mode_t file_type(int fd)
{
    struct statx brief;
    struct stat full;
    long result =
        ask(SYS_statx, fd, (long)"", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, (long)&brief);

    if (result == 0)
        return brief.stx_mode;
    return result != -EBADF && get_status(fd, &full) ? full.st_mode : 0;
}

enum file_class kernel_class(int fd)
{
    mode_t mode = file_type(fd);

    if (!mode)
        return CLASS_CLOSED;
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode) ? CLASS_FILE : CLASS_OTHER;
}

int64_t kernel_position(int fd)
{
    long position = ask(SYS_lseek, fd, 0, SEEK_CUR, 0, 0);

    return position < 0 ? -1 : position;
}

int64_t kernel_size(int fd)
{
    struct stat status;

    return get_status(fd, &status) ? status.st_size : -1;
}

bool kernel_appends(int fd)
{
    long flags = ask(SYS_fcntl, fd, F_GETFL, 0, 0, 0);

    return flags >= 0 && (flags & O_APPEND);
}

/* Writes backwards from `end`, since snprintf is not safe in a signal handler. */
static const char *link_name(char *end, int fd)
{
    static const char folder[] = "/proc/self/fd/";

    *--end = '\0';
    do
        *--end = (char)('0' + fd % 10);
    while (fd /= 10);
    return memcpy(end - (sizeof folder - 1), folder, sizeof folder - 1);
}

int64_t kernel_path(int fd)
{
    static const char deleted[] = " (deleted)";
    char buffer[32], path[PATH_MAX];
    const char *link = link_name(buffer + sizeof buffer, fd);
    long length = ask(SYS_readlinkat, AT_FDCWD, (long)link, (long)path, sizeof path - 1, 0);
    long stem = length - (long)strlen(deleted);
    struct stat status;

    if (length <= 0)
        return sonde_rec_path(AT_FDCWD, link);
    path[length] = '\0';
    if (stem > 0 && !strcmp(path + stem, deleted) && get_status(fd, &status) && !status.st_nlink)
        path[stem] = '\0';
    /* Event and timer descriptors pass for regular files on some kernels. */
    return path[0] == '/' ? sonde_rec_path(AT_FDCWD, path) : 0;
}
