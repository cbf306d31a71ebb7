/* Makes system calls fail or fall short under the engine. Link with -rdynamic, so that the engine
 * calls the functions defined here. */
#include "check.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { VALUES = 3000, LARGE_PIECE = 300 };

static int calls_before_failure = -1, failure;
static bool unsteady;
static unsigned calls;

/* Returns how much of `size` to pass on, or -1 with errno set. */
static ssize_t interfere(size_t size)
{
    if (calls_before_failure >= 0 && calls_before_failure-- == 0) {
        errno = failure;
        return -1;
    }
    if (unsteady && ++calls % 3 == 0) {
        errno = EINTR;
        return -1;
    }
    return unsteady && size > 1 ? 1 + calls * 7919 % (size - 1) : size;
}

static ssize_t transfer(long call, int fd, const struct iovec *memory, int count, off_t offset)
{
    struct iovec shortened[count];
    size_t size = 0;
    char link[64], path[4096] = "";

    /* The trace file and the MPI library's own are left alone. */
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    for (int i = 0; i < count; i++)
        size += memory[i].iov_len;
    ssize_t left = strstr(path, "/faults.dat") ? interfere(size) : (ssize_t)size;
    if (left < 0)
        return -1;
    for (int i = 0; i < count; left -= shortened[i++].iov_len) {
        shortened[i] = memory[i];
        if (shortened[i].iov_len > (size_t)left)
            shortened[i].iov_len = left;
    }
    return syscall(call, fd, shortened, count, offset, 0);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return transfer(SYS_pwritev, fd, &(struct iovec){(void *)data, size}, 1, offset);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    return transfer(SYS_preadv, fd, &(struct iovec){data, size}, 1, offset);
}

ssize_t pwritev(int fd, const struct iovec *memory, int count, off_t offset)
{
    return transfer(SYS_pwritev, fd, memory, count, offset);
}

ssize_t preadv(int fd, const struct iovec *memory, int count, off_t offset)
{
    return transfer(SYS_preadv, fd, memory, count, offset);
}

static int out[VALUES], in[VALUES];

static void round_trip(MPI_File file, int count, MPI_Datatype type, int salt)
{
    for (int i = 0; i < VALUES; i++)
        in[i] = out[i] = i * ranks + rank + salt;
    OK(MPI_File_write_at_all(file, 0, out, count, type, MPI_STATUS_IGNORE));
    for (int i = 0; i < LARGE_PIECE; i++)
        in[i] = in[VALUES - 1 - i] = -1;
    OK(MPI_File_read_at_all(file, 0, in, count, type, MPI_STATUS_IGNORE));
    EQUAL(memcmp(in, out, sizeof in), 0);
}

/* Fails each of the victim's system calls in turn. Returns how many it makes. */
static int fail_every_call(MPI_File file, bool writing, int victim)
{
    failure = writing ? ENOSPC : EIO;
    for (int call = 0;; call++) {
        snprintf(context, sizeof context, "Call %d of rank %d fails.", call, victim);
        calls_before_failure = rank == victim ? call : -1;
        int error = writing
                        ? MPI_File_write_at_all(file, 0, out, VALUES, MPI_INT, MPI_STATUS_IGNORE)
                        : MPI_File_read_at_all(file, 0, in, VALUES, MPI_INT, MPI_STATUS_IGNORE);
        int failed = calls_before_failure < 0;
        calls_before_failure = -1;
        MPI_Bcast(&failed, 1, MPI_INT, victim, MPI_COMM_WORLD);
        FAILS(error, !failed ? MPI_SUCCESS : writing ? MPI_ERR_NO_SPACE : MPI_ERR_IO);
        if (!failed)
            return call;
        round_trip(file, VALUES, MPI_INT, call);
    }
}

static void exercise(const char *hints, int stride)
{
    MPI_File file = create_file("faults.dat", hints);

    set_strided_view(file, rank, 1, stride);
    unsteady = true;
    round_trip(file, VALUES, MPI_INT, stride);
    unsteady = false;
    for (int victim = 0; victim < ranks; victim += ranks - 1) {
        CHECK(fail_every_call(file, true, victim) > 2);
        if (strcmp(hint_of(file, "romio_cb_read"), "disable") != 0)
            CHECK(fail_every_call(file, false, victim) > 2);
    }
    OK(MPI_File_close(&file));
}

static void short_vector_transfers(void)
{
    MPI_File file = create_file("faults.dat", "");
    MPI_Datatype backwards;
    int starts[VALUES / LARGE_PIECE], pieces = VALUES / LARGE_PIECE;

    for (int i = 0; i < pieces; i++)
        starts[i] = VALUES - (i + 1) * LARGE_PIECE;
    MPI_Type_create_indexed_block(pieces, LARGE_PIECE, starts, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    set_strided_view(file, rank * VALUES, 1, 1);
    unsteady = true;
    for (int salt = 0; salt < 20; salt++)
        round_trip(file, 1, backwards, salt);
    CHECK(calls > 0);
    unsteady = false;
    MPI_Type_free(&backwards);
    OK(MPI_File_close(&file));
}

int main(void)
{
    start(MPI_THREAD_SINGLE);
    short_vector_transfers();
    exercise("cb_buffer_size=4096 cb_config_list=*:*", ranks);
    exercise("cb_buffer_size=4096 cb_config_list=*:*", ranks + 1);
    exercise("romio_cb_write=disable romio_cb_read=disable ind_wr_buffer_size=8192 "
             "ind_rd_buffer_size=8192",
             ranks);
    return MPI_Finalize();
}
