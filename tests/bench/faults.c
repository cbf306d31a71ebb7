/* Preloaded into the benchmark, this gives one rank (FAULT_RANK) the fault that FAULT names. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool has(const char *fault)
{
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");

    return strstr(program_invocation_name, "sonde-bench-") && strcmp(getenv("FAULT"), fault) == 0 &&
           (!rank || strcmp(rank, getenv("FAULT_RANK")) == 0);
}

static bool hits(const char *fault, int descriptor)
{
    char link[32], path[4096] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return has(fault) && readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/sonde-bench-");
}

static int refuse(int cause)
{
    errno = cause;
    return -1;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    int descriptor = syscall(SYS_openat, AT_FDCWD, path, flags & ~O_DIRECT, mode);
    return flags & O_DIRECT && has("no-direct") ? refuse(EINVAL) : descriptor;
}

ssize_t pwrite(int descriptor, const void *data, size_t size, off_t offset)
{
    static int calls;

    if (hits("full", descriptor))
        return refuse(ENOSPC);
    if (hits("large-blocks", descriptor) && size % 4096)
        return refuse(EINVAL);
    if (hits("lost-write", descriptor) && ++calls > 1)
        return size;
    if (hits("short-write", descriptor) && size > 1000)
        size = 1000;
    if (hits("slow", descriptor))
        usleep(1000 + size / 10);
    return syscall(SYS_pwrite64, descriptor, data, size, offset);
}

ssize_t pread(int descriptor, void *data, size_t size, off_t offset)
{
    if (hits("lost-read", descriptor))
        return size;
    ssize_t got = syscall(SYS_pread64, descriptor, data, size, offset);
    if (hits("flipped-bit", descriptor))
        ((char *)data)[size / 2] ^= 1;
    return got;
}

int fsync(int descriptor)
{
    if (hits("slow-sync", descriptor))
        usleep(20000);
    return hits("failed-sync", descriptor) ? refuse(EIO) : syscall(SYS_fsync, descriptor);
}

/* "clock": 1000 s ahead, and gaining 25% from its first use. */
int clock_gettime(clockid_t id, struct timespec *now)
{
    static long long first;
    int result = syscall(SYS_clock_gettime, id, now);

    if (id == CLOCK_MONOTONIC && has("clock")) {
        long long time = now->tv_sec * 1000000000LL + now->tv_nsec;

        first = first ? first : time;
        time += (time - first) / 4;
        *now = (struct timespec){time / 1000000000 + 1000, time % 1000000000};
    }
    return result;
}
