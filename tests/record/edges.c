/* Programs at the edges of what the recorder can follow. Each writes to the file "data". */
#include <sys/resource.h>

#include "../hazards/scenario.h"

static void *write_a_little(void *unused)
{
    put_in("data", 20);
    return unused;
}

static void short_threads(void)
{
    for (int i = 0; i < 1000; i++)
        in_threads(1, write_a_little);
}

static void killed_after_failed_exec(void)
{
    CHECK(execl("/nonexistent", "nothing", NULL) < 0);
    put_in("data", 5);
    raise(SIGKILL);
}

/* The child's trace may have as many bytes as the argument says. */
static void child_without_room(void)
{
    struct rlimit limit = {atol(argument), atol(argument)};
    pid_t child = fork();

    if (child == 0) {
        CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
        put_in("data", 1);
        _exit(0);
    }
    expect_success(child);
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {{"threads", short_threads},
                                                {"exec", killed_after_failed_exec},
                                                {"child", child_without_room}};

    (void)count;
    return run_scenario(scenarios, words);
}
