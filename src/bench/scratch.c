#include "bench/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/text.h"

static struct {
    pid_t pid;
    int lifeline; /* it acts when this pipe closes */
} cleaner;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static _Noreturn void clean_when_closed(int lifeline, const char *folder)
{
    enum { ATTEMPTS = 100, PAUSE_MICROSECONDS = 20000, OPEN_FOLDERS = 4 };
    char nothing;

    setsid();
    while (read(lifeline, &nothing, 1) < 0 && errno == EINTR)
        continue;
    /* Ranks that are still alive may create files until the folder itself has gone. */
    for (int i = 0; i < ATTEMPTS; i++) {
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
        if (rmdir(folder) == 0 || errno == ENOENT)
            _exit(EXIT_SUCCESS);
        usleep(PAUSE_MICROSECONDS);
    }
    const char *cause = g_strerror(errno);
    fprintf(stderr, "sonde: cannot remove %s: %s\n", text_printable(folder), cause);
    _exit(EXIT_FAILURE);
}

static bool start_cleaner(const char *folder)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[1]);
        clean_when_closed(ends[0], folder);
    }
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return false;
    }
    cleaner.lifeline = ends[1];
    cleaner.pid = pid;
    return true;
}

char *scratch_create(const char *parent, GError **error)
{
    g_autofree char *absolute = realpath(parent, NULL);
    sigset_t all, before;

    if (!absolute) {
        fail(error, "cannot use the directory %s: %s", parent, g_strerror(errno));
        return NULL;
    }
    g_autofree char *folder = g_build_filename(absolute, "sonde-bench-XXXXXX", NULL);

    /* No signal may come between the folder and its cleaner, which keeps them all blocked. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    if (!g_mkdtemp(folder)) {
        fail(error, "cannot write in the directory %s: %s", parent, g_strerror(errno));
    } else if (!start_cleaner(folder)) {
        fail(error, "cannot start a process: %s", g_strerror(errno));
        rmdir(folder);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cleaner.pid ? g_steal_pointer(&folder) : NULL;
}

void scratch_remove(void)
{
    if (!cleaner.pid)
        return;
    close(cleaner.lifeline);
    waitpid(cleaner.pid, NULL, 0);
    cleaner.pid = 0;
}
