#include "intercept/posix/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "intercept/posix/kernel.h"
#include "intercept/posix/open.h"

enum { KIND_LOCK, KIND_UNLOCK, KIND_TEST, KIND_DUPLICATE };

static int64_t start_of(const struct flock *range, int fd)
{
    int64_t base = range->l_whence == SEEK_CUR   ? kernel_position(fd)
                   : range->l_whence == SEEK_END ? kernel_size(fd)
                                                 : 0;

    return (int64_t)((uint64_t)base + range->l_start + (range->l_len < 0 ? range->l_len : 0));
}

static void begin(struct call *call, int fd, const struct flock *range, bool tests)
{
    struct open_file *file = descriptor_file(fd);

    if (!file || !range)
        return;
    bool unlocks = range->l_type == F_UNLCK;
    int64_t mode = unlocks ? 0 : sonde_rec_text(range->l_type == F_RDLCK ? "read" : "write");
    uint64_t length = range->l_len < 0 ? -(uint64_t)range->l_len : (uint64_t)range->l_len;

    call->kind += tests ? KIND_TEST : unlocks ? KIND_UNLOCK : KIND_LOCK;
    call_enter(call, REC_VALUES(file->path, start_of(range, fd), length, mode));
}

void flock_begin(struct call *call, int fd, int operation)
{
    struct flock whole = {
        .l_type = operation & LOCK_UN ? F_UNLCK : (operation & LOCK_SH ? F_RDLCK : F_WRLCK)};

    begin(call, fd, &whole, false);
}

void lockf_begin(struct call *call, int fd, int command, int64_t length)
{
    struct flock range = {
        .l_type = command == F_ULOCK ? F_UNLCK : F_WRLCK, .l_whence = SEEK_CUR, .l_len = length};

    begin(call, fd, &range, command == F_TEST);
}

static bool duplicates(int command)
{
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}

void fcntl_begin(struct call *call, int fd, int command, const void *argument)
{
    if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
        command == F_OFD_SETLKW) {
        begin(call, fd, argument, false);
    } else if (command == F_GETLK || command == F_OFD_GETLK) {
        begin(call, fd, argument, true);
    } else if (duplicates(command)) {
        call->kind += KIND_DUPLICATE;
        dup_begin(call, fd, -1);
    }
}

void fcntl_end(const struct call *call, int fd, int command, const void *argument, int result)
{
    struct open_file *file = command == F_SETFL && result == 0 ? descriptor_file(fd) : NULL;

    if (file)
        file->appends = (intptr_t)argument & O_APPEND;
    if (duplicates(command))
        dup_end(call, fd, result);
    else
        call_end(call, result < 0);
}
