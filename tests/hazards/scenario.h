/* A test program is a list of scenarios, of which its first argument chooses one. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/check.h"

struct scenario {
    const char *name;
    void (*run)(void);
};

/* The second argument. */
static const char *argument;

static inline int create(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);

    CHECK(fd >= 0);
    return fd;
}

static inline void put(int fd, long count)
{
    for (long i = 0; i < count; i++)
        CHECK(write(fd, "x", 1) == 1);
}

static inline void put_in(const char *name, long count)
{
    int fd = create(name);

    put(fd, count);
    CHECK(close(fd) == 0);
}

static inline void expect_success(pid_t child)
{
    int status;

    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline void in_threads(int count, void *(*work)(void *))
{
    pthread_t threads[count];

    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static inline int run_scenario(const struct scenario *scenarios, char **words)
{
    argument = words[2];
    while (strcmp(scenarios->name, words[1]))
        scenarios++;
    scenarios->run();
    return 0;
}
