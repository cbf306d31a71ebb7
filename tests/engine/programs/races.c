/* Ranks and threads write neighbouring bytes at the same time. Link with -rdynamic: each read here
 * pauses, so that a sieved write without the right locks is sure to undo another. */
#include "check.h"

#include <pthread.h>
#include <sys/syscall.h>

enum { VALUES = 200, REPEATS = 6, THREADS = 2 };

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    ssize_t got = syscall(SYS_pread64, fd, data, size, offset);

    usleep(1000);
    return got;
}

static void expect_contents(int count, int salt)
{
    int64_t size;

    together();
    int *values = contents_of("races.dat", &size);
    for (int i = 0; i < count; i++)
        EQUAL(values[i], i + salt);
    free(values);
    together();
}

/* Even ranks write through a view with holes, and odd ranks the ints between, one at a time. */
static void sieving_beside_plain_writes(MPI_Comm comm, int salt)
{
    int values[VALUES];
    MPI_File file;

    OK(MPI_File_open(comm, "races.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    set_strided_view(file, rank, 1, rank % 2 ? 1 : ranks);
    for (int repeat = 0; repeat < REPEATS; repeat++, salt++) {
        for (int i = 0; i < VALUES; i++)
            values[i] = i * ranks + rank + salt;
        together();
        if (rank % 2 == 0)
            OK(MPI_File_write_at(file, 0, values, VALUES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; rank % 2 && i < VALUES; i++)
            OK(MPI_File_write_at(file, i * ranks, values + i, 1, MPI_INT, MPI_STATUS_IGNORE));
        expect_contents(VALUES * ranks, salt);
    }
    OK(MPI_File_close(&file));
}

struct writer {
    MPI_File file;
    int column, salt;
};

static void *write_column(void *argument)
{
    const struct writer *writer = argument;
    int values[VALUES];

    for (int i = 0; i < VALUES; i++)
        values[i] = i * ranks * THREADS + writer->column + writer->salt;
    OK(MPI_File_write_at(writer->file, 0, values, VALUES, MPI_INT, MPI_STATUS_IGNORE));
    return NULL;
}

static void threads_with_a_handle_each(int salt)
{
    struct writer writers[THREADS];
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        writers[i] = (struct writer){create_file("races.dat", ""), rank * THREADS + i, salt};
        set_strided_view(writers[i].file, writers[i].column, 1, ranks * THREADS);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, write_column, &writers[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect_contents(VALUES * ranks * THREADS, salt);
    for (int i = 0; i < THREADS; i++)
        OK(MPI_File_close(&writers[i].file));
}

/* All write the same pieces, in many system calls. A read sees one rank's values only. */
static void atomic_mode(void)
{
    MPI_File file = create_file("races.dat", "ind_wr_buffer_size=400 ind_rd_buffer_size=400");
    int values[VALUES], flag;

    set_strided_view(file, 0, 1, 2);
    OK(MPI_File_set_atomicity(file, true));
    OK(MPI_File_get_atomicity(file, &flag));
    CHECK(flag);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (int i = 0; i < VALUES; i++)
            values[i] = repeat * ranks + rank;
        OK((repeat % 2 ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, values, VALUES,
                                                                    MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, values, VALUES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < VALUES; i++)
            EQUAL(values[i], values[0]);
    }
    OK(MPI_File_close(&file));
}

int main(void)
{
    start(MPI_THREAD_MULTIPLE);
    sieving_beside_plain_writes(MPI_COMM_WORLD, 100);
    sieving_beside_plain_writes(MPI_COMM_SELF, 200);
    threads_with_a_handle_each(300);
    atomic_mode();
    return MPI_Finalize();
}
