/* What programs may do, and a tracer could be upset by. */
#include <sched.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

#include "scenario.h"

static int data_fd, handler_fd;
static sigjmp_buf landing;

static char *shell_words[] = {"sh", "-c", "printf x >> children", NULL};

static int become_shell(void *unused)
{
    (void)unused;
    dup2(STDIN_FILENO, data_fd);
    closefrom(3);
    execv("/bin/sh", shell_words);
    _exit(1);
}

static pid_t spawn_in_way(int way)
{
    _Alignas(16) char stack[1 << 16];
    pid_t child = -1;

    if (way == 0) {
        CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, shell_words, environ) == 0);
        return child;
    }
    if (way == 1)
        return clone(become_shell, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    child = way == 2 ? fork() : vfork();
    if (child == 0)
        become_shell(NULL);
    return child;
}

static void *spawn_children(void *unused)
{
    for (int i = 0; i < 12; i++) {
        put(data_fd, 100);
        expect_success(spawn_in_way(i % 4));
    }
    return unused;
}

static void children(void)
{
    data_fd = create("data");
    in_threads(3, spawn_children);
}

static void every(int microseconds, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};

    CHECK(sigaction(SIGALRM, &action, NULL) == 0 && setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static atomic_int handled;

static void write_in_handler(int number)
{
    int fd = open("handler", O_WRONLY | O_CREAT | O_APPEND, 0600);

    (void)number;
    put(fd, 1);
    close(fd);
    handled++;
}

static void signals(void)
{
    stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};

    CHECK(sigaltstack(&stack, NULL) == 0);
    data_fd = create("data");
    every(200, write_in_handler, SA_RESTART | (argument ? SA_ONSTACK : 0));
    while (handled < 1000)
        put(data_fd, 1);
    every(0, SIG_IGN, 0);
}

static void jump(int number)
{
    siglongjmp(landing, number);
}

/* Leaves a call that blocks, and then calls at any instruction. */
static void jumps(void)
{
    CHECK(flock(create("locked"), LOCK_EX) == 0);
    data_fd = create("data");
    handler_fd = create("locked");
    if (!sigsetjmp(landing, 1)) {
        every(50000, jump, 0);
        flock(handler_fd, LOCK_EX);
    }
    if (!sigsetjmp(landing, 1))
        every(200, jump, 0);
    if (++handled < 500)
        for (;;)
            put(data_fd, 1);
    every(0, SIG_IGN, 0);
    put(data_fd, 1);
    put_in("after", 10);
}

static void after_cancel(void *stream)
{
    fputs("last", stream);
    put_in("after", 5);
}

static void *write_until_cancelled(void *stream)
{
    pthread_cleanup_push(after_cancel, stream);
    pthread_cancel(pthread_self());
    fputs("no cancellation point", stream);
    handled++;
    fflush(stream);
    handled++;
    pthread_cleanup_pop(0);
    return NULL;
}

static void cancel(void)
{
    FILE *stream = fopen("data", "w");
    pthread_t thread;
    void *result;

    pthread_create(&thread, NULL, write_until_cancelled, stream);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && handled == 1);
    CHECK(fputs("the lock is free", stream) >= 0 && fclose(stream) == 0);
}

enum { DESCRIPTORS = 1024 };

static void descriptors(void)
{
    put_in("before", 10);
    for (int fd = 3; fd < DESCRIPTORS; fd++) {
        if (!strcmp(argument, "close"))
            CHECK(fcntl(fd, F_GETFD) < 0 && write(fd, "x", 1) < 0 && close(fd) < 0);
        else if (!strcmp(argument, "syscall"))
            syscall(SYS_close, fd);
    }
    if (!strcmp(argument, "close_range"))
        CHECK(close_range(3, ~0U, 0) == 0);
    if (!strcmp(argument, "closefrom"))
        closefrom(3);

    int victim = create("victim");
    for (int fd = victim + 1; fd < DESCRIPTORS - 8; fd++)
        CHECK((strcmp(argument, "syscall") ? dup2(victim, fd) : syscall(SYS_dup3, victim, fd, 0)) ==
              fd);
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    put_in("after", 50000);
}

/* The first call of each kind does the most bookkeeping. */
static void keep_errno(void)
{
    const char *volatile null = NULL;
    struct stat status;
    int ends[2];

    CHECK(errno == 0);
    errno = EDOM;
    int fd = create("data");
    put(fd, 50000);
    CHECK(fstat(fd, &status) == 0 && dup2(fd, 900) == 900 && pipe(ends) == 0);
    put(ends[1], 1);
    put(open("data", O_WRONLY | O_APPEND), 1);
    FILE *stream = fopen("text", "w");
    CHECK(fputs("text", stream) >= 0 && fflush(NULL) == 0 && fclose(stream) == 0);
    CHECK(close(fd) == 0 && errno == EDOM);
    CHECK(close(fd) < 0 && errno == EBADF && read(-1, &status, 1) < 0 && errno == EBADF);
    CHECK(open("no/such", O_RDONLY) < 0 && errno == ENOENT);
    CHECK(open("", O_RDONLY) < 0 && errno == ENOENT);
    CHECK(open(null, O_RDONLY) < 0 && errno == EFAULT);
    CHECK(writev(900, (const void *)null, 1) < 0 && errno == EFAULT);
    CHECK(fcntl(900, F_SETLK, null) < 0 && errno == EFAULT);
}

/* A sparse file and a mapping that is never touched keep this cheap. */
static void huge(void)
{
    const size_t gib = 1 << 30;
    int fd = create("data");
    char *memory = mmap(NULL, 3 * gib, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct iovec parts[1024];

    CHECK(lseek(fd, 5 * gib, SEEK_SET) > 0);
    put(fd, 2);
    CHECK(pread(fd, memory, 3 * gib, 5 * gib - 8) == 10);
    for (int i = 0; i < 1024; i++)
        parts[i] = (struct iovec){memory, 1 << 20};
    for (size_t i = 0; i < 5; i++)
        CHECK(preadv(fd, parts, 1024, i * gib) == (ssize_t)gib);
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Prints the clock before and after each of two calls that have many others between them. */
static void timeline(void)
{
    int fd = create("data");
    double times[4];

    fdatasync(fd);
    times[0] = now();
    fsync(fd);
    times[1] = now();
    for (int i = 0; i < 30000; i++) {
        lseek(fd, 0, SEEK_SET);
        while (now() < times[1] + i * 5e-6)
            continue;
    }
    usleep(300000);
    times[2] = now();
    fsync(fd);
    times[3] = now();
    printf("%.9f %.9f %.9f %.9f\n", times[0], times[1], times[2], times[3]);
}

int main(int count, char **words)
{
    static const struct scenario all[] = {
        {"children", children}, {"signals", signals},         {"jumps", jumps},
        {"cancel", cancel},     {"descriptors", descriptors}, {"errno", keep_errno},
        {"huge", huge},         {"timeline", timeline}};

    return count < 2 ? 2 : run_scenario(all, words);
}
