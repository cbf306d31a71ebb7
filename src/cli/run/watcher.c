/* watcher.c - a process that notes for how long the program lives.
 *
 * A program that hangs records nothing, so its own trace cannot say whether it was killed after a
 * second or a day. The watcher sleeps, and now and then writes the time into the program's file. It
 * also fetches the node-local buffers that a killed program leaves behind. No trace needs it. */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "format/block.h"
#include "format/launch.h"
#include "format/state.h"

/* The headers may be older than the kernel. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum { PAUSE_MS_MIN = 50, PAUSE_MS_MAX = 10000, PAUSES_PER_LIFE = 50, MILLION = 1000000 };

struct watch {
    const char *directory;
    char prefix[FILE_PREFIX_MAX];
    pid_t pid;
    int pidfd; /* -1 on kernels before 5.3 */
    int image; /* the number of the program's file; earlier ones are of earlier runs */
};

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int open_own_file(const char *folder, const char *name, int flags)
{
    char *path = run_format("%s/%s", folder, name);
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    free(path);
    if (fd >= 0 && (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
                    status.st_uid != geteuid() || status.st_nlink != 1)) {
        close(fd);
        return -1;
    }
    return fd;
}

static char *image_name(const struct watch *watch)
{
    return run_format("%s%d.%d", watch->prefix, watch->pid, watch->image);
}

static void skip_earlier_files(struct watch *watch)
{
    for (bool taken = true; taken; watch->image += taken) {
        char *name = image_name(watch), *path = run_format("%s/%s", watch->directory, name);
        struct stat status;

        taken = lstat(path, &status) == 0;
        free(path);
        free(name);
    }
}

static void write_pulse(struct watch *watch, int64_t next_within)
{
    struct pulse pulse = {nanoseconds(CLOCK_MONOTONIC), nanoseconds(CLOCK_REALTIME), next_within};
    char *name = image_name(watch);
    struct block_header first;
    /* Opened each time, since a network file system shows a write to others when it is closed. */
    int fd = open_own_file(watch->directory, name, O_RDWR);

    free(name);
    if (fd < 0)
        return;
    if (read(fd, &first, sizeof first) == sizeof first && first.magic == BLOCK_MAGIC &&
        first.type == BLOCK_PULSE)
        (void)!pwrite(fd, &pulse, sizeof pulse, sizeof first + sizeof(struct live));
    close(fd);
}

static bool wait_for_end(const struct watch *watch, int milliseconds)
{
    struct pollfd end = {watch->pidfd, POLLIN, 0};

    return poll(&end, 1, milliseconds) > 0 || kill(watch->pid, 0) != 0;
}

/* A kill can cut the last write short, and that block would swallow what is appended. Its content
 * is still in its live block. */
static void drop_unfinished_block(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END), at = 0;
    struct block_header header;

    while (size - at >= (off_t)sizeof header) {
        if (pread(fd, &header, sizeof header, at) != sizeof header ||
            !block_header_is_sound(&header))
            return;
        if ((off_t)block_span(&header) > size - at)
            break;
        at += (off_t)block_span(&header);
    }
    if (at < size)
        (void)!ftruncate(fd, at);
}

static bool append_file(int to, int from)
{
    drop_unfinished_block(to);
    ssize_t copied = lseek(to, 0, SEEK_END) < 0 ? -1 : 1;

    while (copied > 0)
        copied = sendfile(to, from, NULL, 1 << 30);
    return copied == 0;
}

/* All the watchers on a node see a dead process's file, and only one may append it. */
static bool claim(int fd)
{
    struct stat status;

    flock(fd, LOCK_EX);
    return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

/* `name` is a local file of this run and host. Returns false if its process still lives. */
static bool collect_file(const struct watch *watch, const char *folder, const char *name)
{
    char *trace_name = run_format("%.*s", (int)(strlen(name) - strlen(LOCAL_PREFIX LOCAL_SUFFIX)),
                                  name + strlen(LOCAL_PREFIX));
    pid_t pid = (pid_t)strtol(trace_name + strlen(watch->prefix), NULL, 10);
    bool has_ended = pid == watch->pid || (pid > 0 && kill(pid, 0) != 0);
    int from = has_ended ? open_own_file(folder, name, O_RDONLY) : -1;
    int to = from >= 0 && claim(from) ? open_own_file(watch->directory, trace_name, O_RDWR) : -1;
    bool appended = to >= 0 && append_file(to, from);

    if (to >= 0 && close(to) == 0 && appended) {
        char *path = run_format("%s/%s", folder, name);

        unlink(path);
        free(path);
    }
    if (from >= 0)
        close(from);
    free(trace_name);
    return has_ended;
}

/* Returns false if some belong to processes that still live. */
static bool collect_local_files(const struct watch *watch)
{
    const char *chosen = run_variable("SONDE_LOCAL_DIR"),
               *folder = chosen ? chosen : LOCAL_DIRECTORY;
    char *pattern = run_format(LOCAL_PREFIX "%s*.*" LOCAL_SUFFIX, watch->prefix);
    DIR *listing = opendir(folder);
    bool all = true;

    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            all &= collect_file(watch, folder, entry->d_name);
    if (listing)
        closedir(listing);
    free(pattern);
    return all;
}

/* A kill reaches a job's processes one by one, and the program's children may be last. */
static void collect_stragglers_too(const struct watch *watch)
{
    enum { LONGEST_PAUSE_MS = 3200 };

    for (int pause = PAUSE_MS_MIN; !collect_local_files(watch) && pause <= LONGEST_PAUSE_MS;
         pause *= 2)
        poll(NULL, 0, pause);
}

/* glibc has closefrom only since 2.34. */
static void close_from(int first)
{
    DIR *listing = opendir("/proc/self/fd");

    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (entry->d_name[0] != '.' && fd >= first && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

/* The launcher waits for the program's pipes to close, and may signal its process group. At the
 * time limit a batch system sends SIGTERM to every process, just when the watcher is needed. */
static void detach(int kept)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "sonde-watcher");
    (void)!chdir("/");
    if (kept >= 0)
        dup2(kept, STDIN_FILENO);
    close_from(kept >= 0);
}

static _Noreturn void watch_until_end(struct watch *watch)
{
    int64_t start = nanoseconds(CLOCK_MONOTONIC);
    int64_t pause = PAUSE_MS_MIN;

    detach(watch->pidfd);
    watch->pidfd = watch->pidfd < 0 ? -1 : STDIN_FILENO;
    while (!wait_for_end(watch, (int)pause)) {
        pause = (nanoseconds(CLOCK_MONOTONIC) - start) / MILLION / PAUSES_PER_LIFE;
        pause = pause < PAUSE_MS_MIN ? PAUSE_MS_MIN : pause > PAUSE_MS_MAX ? PAUSE_MS_MAX : pause;
        write_pulse(watch, pause * MILLION);
    }
    write_pulse(watch, 0);
    collect_stragglers_too(watch);
    _exit(EXIT_SUCCESS);
}

void watcher_start(const char *directory, const char *key)
{
    struct watch watch = {.directory = directory, .pid = getpid()};
    int adopts_orphans = 0;

    /* The program must never meet a child that it did not make. */
    prctl(PR_GET_CHILD_SUBREAPER, &adopts_orphans);
    if (watch.pid == 1 || adopts_orphans)
        return;
    trace_file_prefix(watch.prefix, key);
    skip_earlier_files(&watch);
    watch.pidfd = (int)syscall(SYS_pidfd_open, watch.pid, 0);
    /* No signal comes from a child that is cloned without one. */
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
            watch_until_end(&watch);
        _exit(EXIT_SUCCESS);
    }
    if (child > 0)
        waitpid(child, NULL, __WALL);
    if (watch.pidfd >= 0)
        close(watch.pidfd);
}
