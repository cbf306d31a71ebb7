#include "record/output.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>

static uint64_t limit_of(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

/* The program gets the same low descriptors as it would untraced. */
static int move_out_of_the_way(int fd)
{
    enum { HIGH = 1024, ROOM = 8 };
    uint64_t limit = limit_of(RLIMIT_NOFILE);
    int lowest = (int)(limit < HIGH ? limit : HIGH) - ROOM;
    int moved = (int)syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);

    if (moved < 0)
        return fd;
    kernel_close(fd);
    return moved;
}

bool output_create(struct output *output, const char *directory, const char *name, int mode)
{
    int length = snprintf(output->path, sizeof output->path, "%s/%s", directory, name);
    int fd = -1;

    errno = ENAMETOOLONG;
    if (length < (int)sizeof output->path)
        fd = kernel_open(output->path, O_RDWR | O_CREAT | O_EXCL, mode);
    if (fd < 0) {
        output->path[0] = '\0';
        return false;
    }
    output->fd = move_out_of_the_way(fd);
    output->identity = kernel_identify(output->fd);
    output->size = 0;
    return true;
}

bool output_regain(struct output *output)
{
    if (kernel_is_still(output->fd, output->identity))
        return true;
    output->fd = -1;
    int fd = kernel_open(output->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return false;
    if (!kernel_is_still(fd, output->identity)) {
        kernel_close(fd);
        errno = ESTALE;
        return false;
    }
    output->fd = move_out_of_the_way(fd);
    return true;
}

bool output_append(struct output *output, const void *bytes, size_t size)
{
    if (output->size + size > limit_of(RLIMIT_FSIZE)) {
        errno = EFBIG;
        return false;
    }
    if (!output_regain(output))
        return false;
    for (size_t done = 0; done < size;) {
        long written = syscall(SYS_pwrite64, output->fd, (const char *)bytes + done, size - done,
                               output->size + done);
        if (written <= 0) {
            int cause = written ? errno : ENOSPC;

            syscall(SYS_ftruncate, output->fd, output->size);
            errno = cause;
            return false;
        }
        done += (size_t)written;
    }
    output->size += size;
    return true;
}

void output_release_descriptor(struct output *output)
{
    int fd = __atomic_exchange_n(&output->fd, -1, __ATOMIC_RELAXED);

    if (kernel_is_still(fd, output->identity))
        kernel_close(fd);
}

void output_close(struct output *output)
{
    output_release_descriptor(output);
    output->path[0] = '\0';
}
