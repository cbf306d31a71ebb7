/* Moves bytes through streams in the ways that no wrapper sees. Needs optimisation, to inline. */
#include <fcntl.h>
#include <mntent.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/check.h"

static FILE *put(FILE *stream, int count)
{
    CHECK(stream);
    for (int i = 0; i < count; i++)
        putc_unlocked('a' + i % 26, stream);
    return stream;
}

static void inlined(void)
{
    FILE *stream = put(fopen("inlined", "w"), 10000);

    fputs("between", stream);
    fclose(put(stream, 123));
    fclose(put(fopen("inlined", "a"), 5000));
    stream = fopen("inlined", "r");
    while (getc_unlocked(stream) != EOF)
        continue;
    fclose(stream);

    stream = put(fopen("flushed-with-all", "w"), 100);
    fflush(NULL);
    fclose(put(freopen("reopened", "w", put(stream, 200)), 300));
}

static void with_descriptor(void)
{
    FILE *stream = put(fopen("mixed", "w"), 100);

    fflush(stream);
    CHECK(write(fileno(stream), "12345", 5) == 5);
    fwrite("1234567", 1, 7, stream);
    fclose(put(stream, 8));
}

static void by_libc(void)
{
    FILE *stream = fopen("table", "w");

    fputs("a /b c d 0 0\n", stream);
    fclose(stream);
    stream = fopen("table", "r");
    CHECK(getmntent(stream) && !getmntent(stream));
    fclose(stream);
}

static void *print_lines(void *stream)
{
    for (int i = 0; i < 2000; i++) {
        fprintf(stream, "%d\n", i);
        flockfile(stream);
        funlockfile(put(stream, 3));
    }
    return NULL;
}

static void from_threads(void)
{
    FILE *stream = fopen("threads", "w");
    pthread_t threads[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, print_lines, stream);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    fclose(stream);
}

static void standard_streams(void)
{
    while (getchar_unlocked() != EOF)
        continue;
    printf("%d\n", 12345);
    put(stdout, 5000);
    perror("a message");
    fflush(stdout);
    fflush(put(fdopen(STDOUT_FILENO, "w"), 10));
    put(stdout, 77);
    if (fork() == 0)
        exit(0); /* which writes the pending bytes too */
    wait(NULL);
}

int main(void)
{
    inlined();
    with_descriptor();
    by_libc();
    from_threads();
    standard_streams();
    put(fopen("left-open", "w"), 4100);
    return 0;
}
