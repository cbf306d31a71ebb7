/* Logs in each of the ways that old programs do. Runs on two ranks; test_logging.py has the result.
 */
#include <assert.h>
#include <mpe.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int rank;

static void state(int start, int final)
{
    assert(MPE_Log_event(start, 0, NULL) == MPE_LOG_OK);
    assert(MPE_Log_bare_event(final) == MPE_LOG_OK);
}

static void before_init(void)
{
    assert(MPE_Initialized_logging() == 0 && !*MPE_Log_merged_logfilename());
    assert(MPE_Start_log() == MPE_LOG_NOT_INITIALIZED && MPE_Stop_log() == MPE_Log_NOT_INITIALIZED);
    assert(MPE_Describe_state(40, 41, "early", "red") == MPE_LOG_NOT_INITIALIZED);
    assert(MPE_Log_get_event_number() == 600);
    assert(MPE_Log_comm_send(MPI_COMM_SELF, MPI_PROC_NULL, 0, 0) == MPE_LOG_OK);
}

static void descriptions(void)
{
    int start, final, solo;

    state(40, 41);
    if (rank == 0)
        MPE_Describe_state(1, 2, "odd start", "steel blue:vlines3");
    state(1, 2);
    state(20, 21);
    if (rank == 1)
        MPE_Describe_state(20, 21, "late", NULL);

    MPE_Stop_log();
    MPE_Describe_comm_state(MPI_COMM_WORLD, 30, 35, "paused", "DarkGreen", NULL);
    state(30, 35);
    MPE_Start_log();
    state(30, 35);

    state(101, 102);
    state(200, 201);
    MPE_Log_bare_event(300);
    MPE_Log_get_state_eventIDs(&start, &final);
    state(start, final);
    for (int i = 0; i < 2; i++) {
        MPE_Log_get_solo_eventID(&solo);
        MPE_Log_bare_event(solo);
    }

    MPE_Describe_event(50, "one form");
    MPE_Describe_event(51, "other form", "orange3");
    state(50, 51);
}

static void shapes(void)
{
    MPE_Describe_state(60, 61, "recursive", "red");
    MPE_Describe_state(62, 63, "overlapping", "blue");
    MPE_Log_event(60, 1, NULL);
    MPE_Log_event(60, 2, NULL);
    MPE_Log_event(62, 0, NULL);
    MPE_Log_event(61, 20, NULL);
    MPE_Log_event(61, 10, NULL);
    MPE_Log_event(63, 0, NULL);
    state(61, 62);
}

/* A read past the end of this memory is a crash. */
static char *before_guard_page(size_t size)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert(mprotect(pages + page, page, PROT_NONE) == 0);
    return pages + page - size;
}

static void payloads(void)
{
    char *small = before_guard_page(4);
    MPE_LOG_BYTES buffer;
    int position = 0;

    if (rank == 0) {
        MPE_Describe_info_state(70, 71, "packed", "red", "%s step=%d t=%E h=%h x=%x e=%e");
        MPE_Describe_info_event(72, "short", "red", "n=%d");
    }
    assert(!MPE_Log_pack(buffer, &position, 's', 3, "abc"));
    assert(!MPE_Log_pack(buffer, &position, 'd', 1, &(int){-7}));
    assert(!MPE_Log_pack(buffer, &position, 'E', 1, &(double){0.25}));
    assert(!MPE_Log_pack(buffer, &position, 'h', 1, &(short){-2}));
    assert(!MPE_Log_pack(buffer, &position, 'x', 1, &(int){255}));
    assert(!MPE_Log_pack(buffer, &position, 'e', 1, &(float){1.5F}));
    assert(position == 27 && !memcmp(buffer, "\0\3abc\xff\xff\xff\xf9", 9));
    assert(MPE_Log_pack(buffer, &position, 'l', 1, &(long){1}) == MPE_LOG_PACK_FAIL);
    assert(MPE_Log_pack(buffer, &position, '?', 1, "") == MPE_LOG_PACK_FAIL && position == 27);
    MPE_Log_event(70, 0, "begun");
    MPE_Log_info_event(71, buffer);

    position = 0;
    MPE_Log_pack(small, &position, 'd', 1, &rank);
    MPE_Log_comm_event(MPI_COMM_SELF, 72, small);
    MPE_Log_event(72, 0, memcpy(small, "end", 4));
    MPE_Log_event(72, 0, before_guard_page(1));
}

static void copied_payloads(void)
{
    static _Alignas(4096) char pages[2 * 4096];
    MPE_LOG_BYTES buffer, copies[2];

    MPE_Describe_info_event(73, "copied", "red", "n=%d t=%E");
    for (int i = 0; i < 2; i++) {
        int position = 0;

        MPE_Log_pack(buffer, &position, 'd', 1, &i);
        MPE_Log_pack(buffer, &position, 'E', 1, &(double){0.5 * i});
        memcpy(copies[i], buffer, sizeof buffer);
    }
    MPE_Log_event(73, 0, copies[0]);
    MPE_Log_event(73, 0, copies[1]);
    MPE_Log_event(73, 0, memcpy(pages + 4096 - 2, buffer, sizeof buffer));
    /* An empty literal, although zeros follow it as in the first packing. */
    MPE_Log_event(73, 0, "\0\0\0\0\0\0\0\0\0\0\0\0");
    MPE_Log_event(73, 0, before_guard_page(1));
}

static void romio(void)
{
    MPE_Log_event(5, 0, "start write");
    MPE_Log_event(6, 0, "end write");
    state(5032, 5033);
    MPE_Log_event(5013, 0, NULL);
}

static void messages(void)
{
    MPI_Comm reversed;
    int in, out = 0, world_rank;

    MPE_Log_send(1 - rank, 7, sizeof out);
    MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, 7, &in, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPE_Log_receive(1 - rank, 7, sizeof in);
    MPE_Log_send(MPI_PROC_NULL, 7, 4);

    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPE_Log_comm_send(reversed, rank, 8, 100);
    MPE_Comm_global_rank(reversed, 0, &world_rank);
    assert(world_rank == 1);
    MPI_Comm_free(&reversed);
}

static void *threaded(void *unused)
{
    for (int i = 0; i < 500; i++)
        state(80, 81);
    return unused;
}

static void threads(void)
{
    pthread_t ids[4];

    MPE_Describe_state(80, 81, "threaded", "red");
    for (int i = 0; i < 4; i++)
        pthread_create(&ids[i], NULL, threaded, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
}

int main(int argc, char **argv)
{
    int provided;

    if (!MPE_Initialized_logging())
        before_init();
    else if (MPE_Log_get_event_number() == 600)
        MPE_Describe_state(40, 41, "early", "red");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    assert(!MPE_Init_log() && !MPE_Init_log() && MPE_Initialized_logging() == 1);
    descriptions();
    shapes();
    payloads();
    copied_payloads();
    romio();
    messages();
    threads();
    assert(!MPE_Log_sync_clocks() && !MPE_Finish_log("logs/a name") && !MPE_Finish_log("other"));
    assert(MPE_Initialized_logging() == 2);
    state(1, 2);
    if (rank == 0)
        puts(MPE_Log_merged_logfilename());
    return MPI_Finalize();
}
