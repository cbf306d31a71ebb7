/* Makes each kind of call on a file named after it. Compiler flags choose the symbols. */
#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

#include "../support/check.h"

/* Values that the compiler cannot know make it choose the fortified functions. */
static volatile int ten = 10, read_only = O_RDONLY;
static char data[100] = "0123456789";

static int create(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);

    CHECK(fd >= 0);
    return fd;
}

static void plain(void)
{
    struct iovec parts[] = {{data, 3}, {data, 4}};
    char in[100];
    int fd = create("plain");

    CHECK(write(fd, data, 10) == 10 && pwrite(fd, data, 5, 100) == 5);
    CHECK(writev(fd, parts, 2) == 7 && pwritev(fd, parts, 2, 50) == 7);
    CHECK(pwritev2(fd, parts, 2, -1, 0) == 7 && pwritev2(fd, parts, 2, 0, RWF_APPEND) == 7);
    CHECK(dprintf(fd, "%d", ten) == 2);
    CHECK(fsync(fd) == 0 && fdatasync(fd) == 0 && close(fd) == 0);
    fd = openat(AT_FDCWD, "plain", read_only);
    parts[0].iov_base = parts[1].iov_base = in;
    CHECK(read(fd, in, ten) == 10 && pread(fd, in, ten, 108) == 4);
    CHECK(readv(fd, parts, 2) == 7 && preadv(fd, parts, 2, 1) == 7);
    CHECK(lseek(fd, -2, SEEK_END) == 110 && read(fd, in, ten) == 2);
    CHECK(write(fd, data, 1) < 0 && close(fd) == 0);
}

static void copies(void)
{
    int from = create("source"), to = create("copy"), ends[2];
    off_t offset = 2;

    CHECK(pwrite(from, data, 100, 0) == 100 && pipe(ends) == 0);
    CHECK(copy_file_range(from, NULL, to, NULL, 20, 0) == 20);
    CHECK(sendfile(to, from, &offset, 30) == 30);
    CHECK(splice(from, NULL, ends[1], NULL, 1000, 0) == 80);
    CHECK(splice(ends[0], NULL, to, NULL, 1000, 0) == 80);
}

static void asynchronous(void)
{
    int fd = create("aio");
    struct aiocb one = {.aio_fildes = fd, .aio_buf = data, .aio_nbytes = 60}, two = one;
    struct aiocb *both[] = {&one, NULL, &two};
    const struct aiocb *first = &one;

    CHECK(aio_write(&one) == 0);
    while (aio_error(&one) == EINPROGRESS)
        continue;
    CHECK(aio_return(&one) == 60);
    one.aio_lio_opcode = two.aio_lio_opcode = LIO_WRITE;
    one.aio_offset = 60;
    two.aio_offset = 120;
    CHECK(lio_listio(LIO_WAIT, both, 3, NULL) == 0);
    one.aio_offset = 170;
    one.aio_buf = data + 50;
    CHECK(aio_read(&one) == 0 && aio_suspend(&first, 1, NULL) == 0 && aio_return(&one) == 10);
    CHECK(aio_fsync(O_SYNC, &one) == 0 && aio_suspend(&first, 1, NULL) == 0);
}

static void metadata(void)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_END, .l_start = -10, .l_len = 4};
    struct stat status;
    char name[] = "temporary-XXXXXX";
    int fd = create("meta");

    CHECK(ftruncate(fd, 50) == 0 && posix_fallocate(fd, 0, 100) == 0 && fstat(fd, &status) == 0);
    CHECK(fcntl(fd, F_SETLKW, &range) == 0 && lockf(fd, F_ULOCK, 0) == 0);
    CHECK(flock(fd, LOCK_SH) == 0 && fcntl(fd, F_GETFL) >= 0);
    CHECK(mmap(NULL, 100, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
    CHECK(mmap(NULL, 100, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, fd, 0) != MAP_FAILED);
    CHECK(stat("meta", &status) == 0 && lstat("./meta", &status) == 0);
    CHECK(stat("missing", &status) < 0 && mkdir("folder", 0700) == 0);

    DIR *folder = opendir("folder");
    CHECK(folder && readdir(folder) && renameat(AT_FDCWD, "meta", dirfd(folder), "moved") == 0);
    CHECK(fstatat(dirfd(folder), "moved", &status, 0) == 0);
    CHECK(unlinkat(dirfd(folder), "moved", 0) == 0 && closedir(folder) == 0);
    CHECK(write(mkstemp(name), data, 9) == 9);
}

static void streams(void)
{
    FILE *stream = fopen("text", "w+");
    char in[100], *line = NULL;
    size_t room = 0;
    int number;

    CHECK(fprintf(stream, "%d first\n", ten) == 9 && fputs(data, stream) >= 0);
    CHECK(fputc('\n', stream) >= 0 && fwrite(data, 5, 2, stream) == 2 && fflush(stream) == 0);
    rewind(stream);
    CHECK(fscanf(stream, "%d", &number) == 1 && ungetc(fgetc(stream), stream) == ' ');
    CHECK(fgets(in, ten, stream) && getline(&line, &room, stream) == 11);
    CHECK(fread(in, 4, ten, stream) == 2 && fclose(stream) == 0);
    free(line);

    wchar_t wide[20];
    CHECK(setlocale(LC_ALL, "C.UTF-8") && (stream = fopen("wide", "w+")));
    CHECK(fwprintf(stream, L"%d\u20ac", ten) == 3 && fputwc(L'\u00e9', stream) != WEOF);
    CHECK(fputws(L"\u00e9\n", stream) >= 0 && fseek(stream, 0, SEEK_SET) == 0);
    CHECK(fwscanf(stream, L"%d", &number) == 1 && fgetwc(stream) == L'\u20ac');
    CHECK(fgetws(wide, ten, stream) && fclose(stream) == 0);
}

static void not_files(void)
{
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[0], data, 77) == 77);
    CHECK(mkfifo("fifo", 0600) == 0 && write(open("fifo", O_RDWR), data, 77) == 77);
    CHECK(write(posix_openpt(O_RDWR | O_NOCTTY), data, 77) == 77);
    CHECK(fwrite(data, 1, 77, stdout) == 77);
    CHECK(fwrite(data, 1, 77, fmemopen(NULL, 100, "w")) == 77);
}

int main(void)
{
    plain();
    copies();
    asynchronous();
    metadata();
    streams();
    not_files();
    return 0;
}
