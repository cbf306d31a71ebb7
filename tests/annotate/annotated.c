/* Uses sonde.h properly and improperly. test_annotate.py has the result. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sonde.h>
#include <stdio.h>
#include <unistd.h>

static int fd;

static void put(size_t size)
{
    static const char zeros[1000];

    assert(write(fd, zeros, size) == (ssize_t)size);
}

static void nested(void)
{
    char name[] = "inner";

    errno = EDOM;
    sonde_region_begin("outer");
    assert(errno == EDOM);
    put(100);
    sonde_region_begin(name);
    name[0] = 'X';
    put(20);
    sonde_mark("moment");
    sonde_region_end("inner");
    sonde_counter("residual", 0.5);
    sonde_region_end(NULL);
}

static void mismatched(void)
{
    sonde_region_end(NULL);
    sonde_region_begin("careless");
    sonde_region_end("never begun");
    sonde_region_begin("forgotten");
    sonde_region_end("careless");
    sonde_mark(NULL);
}

static void paused(void)
{
    sonde_region_begin("around");
    sonde_pause();
    sonde_mark("hidden");
    sonde_region_begin("hidden");
    put(7);
    sonde_resume();
    sonde_region_end("hidden");
    put(3);
    sonde_region_end("around");
}

static void *in_thread(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        sonde_region_begin("threaded");
        sonde_region_end("threaded");
    }
    return unused;
}

static void deep(void)
{
    sonde_region_begin("top");
    for (int i = 0; i < 1000; i++)
        sonde_region_begin("deep");
    put(1);
    for (int i = 0; i < 1000; i++)
        sonde_region_end(NULL);
    sonde_mark("back");
    sonde_region_end(NULL);
}

int main(int argc, char **argv)
{
    pthread_t threads[3];

    fd = open("data", O_WRONLY | O_CREAT, 0600);
    if (argc > 1 && argv[1][0] == 'd') {
        deep();
        return 0;
    }
    nested();
    mismatched();
    paused();
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, in_thread, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%d", sonde_active());
    sonde_region_begin("open at exit");
    return 0;
}
