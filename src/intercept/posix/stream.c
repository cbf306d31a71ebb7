#include "intercept/posix/stream.h"

#include <errno.h>
#include <stdio_ext.h>
#include <string.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded false
#endif

#include "intercept/posix/buffer.h"
#include "intercept/posix/kernel.h"
#include "intercept/posix/real.h"

/* glibc exports these without declaring them. Unlike pthread_cleanup_push, this pair need not be
 * in one block, costs no setjmp, and also runs the handler when a longjmp passes. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*handler)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
void _IO_list_lock(void);
void _IO_list_unlock(void);
extern FILE *_IO_list_all;

static struct rec_kind note_read = {"buffered", LAYER_STDIO, NOTE_READ, TRAIT_NOTE | TRAIT_INSTANT,
                                    .enter = {FIELD_PATH, FIELD_OFFSET, FIELD_BYTES}};
static struct rec_kind note_written = {"buffered", LAYER_STDIO, NOTE_WRITTEN,
                                       TRAIT_NOTE | TRAIT_INSTANT,
                                       .enter = {FIELD_PATH, FIELD_OFFSET, FIELD_BYTES}};
static struct real real_ftello = {.name = "ftello"};
static struct real real_fflush = {.name = "fflush_unlocked"};
static uint32_t forks;

/* Bytes that moved with no wrapped call. */
struct unseen {
    int64_t offset, bytes;
    bool written;
};

int stream_descriptor(const FILE *stream)
{
    return stream && (stream->_flags & BUFFER_ON_DESCRIPTOR) ? stream->_fileno : -1;
}

/* ---- Positions ---- */

static int64_t tell_position(FILE *stream)
{
    off_t (*tell)(FILE *) = real_function(&real_ftello);
    int saved = errno;
    int64_t position = tell(stream);

    errno = saved;
    return position;
}

/* The program's position, from the kernel's; or -1. */
static int64_t ask_position(const struct stream_call *call, bool writes)
{
    FILE *stream = call->stream;
    int fd = stream->_fileno;
    bool at_end = writes && call->file->appends;
    int64_t position;

    if (buffer_is_wide(stream)) {
        position = tell_position(stream);
        return at_end && position >= 0 ? position + kernel_size(fd) - kernel_position(fd)
                                       : position;
    }
    position = at_end ? kernel_size(fd) : kernel_position(fd);
    return position < 0 ? -1 : position + (at_end ? buffer_pending(stream) : buffer_lead(stream));
}

/* Whether nothing but this stream moves the position, so that it tells the stream's bytes. */
static bool owns_position(const struct stream_call *call)
{
    return file_is_private(call->file) && !call->file->appends;
}

/* Moves the mark past bytes that were read or written. Returns those not counted before. */
static int64_t advance(struct stream_mark *mark, int64_t bytes, bool written)
{
    int64_t again = written ? 0 : (bytes < mark->pushed_back ? bytes : mark->pushed_back);

    mark->pushed_back = written ? 0 : mark->pushed_back - again;
    if (mark->position >= 0)
        mark->position += bytes;
    return bytes - again;
}

/* ---- Marks ---- */

static struct stream_mark *find_mark(const struct stream_call *call)
{
    FILE *stream = call->stream, *none = NULL;
    struct open_file *file = call->file;
    struct stream_mark *mark = descriptor_entry(stream->_fileno)->marks;

    if (mark->stream && mark->stream != stream)
        mark++;
    if (mark->stream == stream)
        return mark;
    if (!atomic_compare_exchange_strong(&file->stream, &none, stream) ||
        file->started != file->finished || buffer_pending(stream) || buffer_unread(stream))
        file->shared = true;
    *mark = (struct stream_mark){.stream = stream,
                                 .position = owns_position(call) ? file->position : -1,
                                 .unread = buffer_unread(stream),
                                 .started = file->started,
                                 .forks = forks};
    return mark;
}

/* Compares the buffer with its mark. */
static struct unseen find_inlined(const struct stream_call *call)
{
    struct stream_mark *mark = call->mark;
    int64_t pending = buffer_pending(call->stream), unread = buffer_unread(call->stream);

    if (mark->busy) {
        mark->position = -1;
        return (struct unseen){0};
    }
    /* A forked child that uses a stream writes its parent's pending bytes a second time. */
    if (mark->forks != forks || pending < mark->pending) {
        if (!owns_position(call))
            mark->position = -1;
        mark->pending = 0;
        mark->unread = unread;
        mark->forks = forks;
    }
    if (pending > mark->pending)
        return (struct unseen){.bytes = pending - mark->pending, .written = true};
    return (struct unseen){.bytes = unread < mark->unread ? mark->unread - unread : 0};
}

/* Brings the mark up to date before a call. The position of a shared file is asked once for each
 * buffer, and after a call on the descriptor itself. */
static struct unseen catch_up(struct stream_call *call, bool writes)
{
    struct stream_mark *mark = call->mark = find_mark(call);
    struct unseen inlined = find_inlined(call);
    bool empty = !buffer_pending(call->stream) && !buffer_unread(call->stream);

    inlined.bytes = advance(mark, inlined.bytes, inlined.written);
    if (mark->position < 0 ||
        (!owns_position(call) && (empty || mark->started != call->file->started)))
        mark->position = ask_position(call, writes);
    inlined.offset = mark->position < 0 ? -1 : mark->position - inlined.bytes;
    mark->started = call->file->started;
    mark->pending = buffer_pending(call->stream);
    mark->unread = buffer_unread(call->stream);
    mark->busy = true;
    call->start = mark->position;
    return inlined;
}

/* Compares the position with the mark, after catch_up. */
static struct unseen reconcile(struct stream_call *call)
{
    struct unseen unseen = {.offset = call->start, .written = __fwriting(call->stream)};

    if (!owns_position(call) || call->start < 0)
        return unseen;
    call->mark->position = ask_position(call, unseen.written);
    /* A write that fails drops the buffer, whose bytes have been counted. */
    if (call->mark->position > call->start ||
        (call->mark->position >= 0 && unseen.written && ferror_unlocked(call->stream)))
        unseen.bytes = call->mark->position - call->start;
    call->start = call->mark->position;
    return unseen;
}

static void note(const struct call *call, const struct open_file *file, struct unseen unseen)
{
    if (unseen.bytes && call->record.stream)
        sonde_rec_note(call->record, unseen.written ? &note_written : &note_read,
                       REC_VALUES(file->path, unseen.offset, unseen.bytes));
}

/* ---- The frame of a call ---- */

static void unlock(void *stream)
{
    funlockfile(stream);
}

static bool find_file(struct stream_call *call, FILE *stream)
{
    call->stream = stream;
    call->file = descriptor_file(stream_descriptor(stream));
    call->locked = false;
    return call->file;
}

static bool acquire(struct stream_call *call, FILE *stream, unsigned options)
{
    if (!find_file(call, stream))
        return false;
    call->locked = !__libc_single_threaded && !(options & STREAM_UNLOCKED) &&
                   !(stream->_flags & _IO_USER_LOCK);
    if (call->locked) {
        flockfile(stream);
        _pthread_cleanup_push(&call->cleanup, unlock, stream);
    }
    return true;
}

/* Marks the buffer as the call left it. `moved` is how far the call took the position. */
static void finish(struct stream_call *call, int64_t moved)
{
    struct stream_mark *mark = call->mark;
    int64_t pending = buffer_pending(call->stream), unread = buffer_unread(call->stream);

    if (pending - unread != mark->pending - mark->unread + moved && !owns_position(call))
        mark->position = -1; /* the buffer went to or came from a place that others decide */
    mark->pending = pending;
    mark->unread = unread;
    mark->busy = false;
    if (call->locked)
        _pthread_cleanup_pop(&call->cleanup, true);
}

/* Notes in `noting` all that moved unseen since the stream's last call. */
static void settle(const struct call *noting, struct stream_call *call)
{
    note(noting, call->file, catch_up(call, __fwriting(call->stream)));
    note(noting, call->file, reconcile(call));
}

/* ---- Reads and writes ---- */

static bool writes(const struct stream_call *call)
{
    return call->base.kind->op == OP_WRITE;
}

void stream_begin(struct stream_call *call, FILE *stream, size_t asked, unsigned options)
{
    if (!acquire(call, stream, options))
        return;
    struct unseen inlined = catch_up(call, writes(call));

    if ((options & STREAM_MEASURED) && !owns_position(call))
        call->start = call->mark->position = ask_position(call, writes(call));
    call_enter(&call->base, REC_VALUES(call->file->path, call->start, asked));
    note(&call->base, call->file, inlined);
}

void stream_end(struct stream_call *call, int64_t bytes, bool stopped)
{
    if (!call->file)
        return;
    int64_t error = call_errno(stopped && ferror_unlocked(call->stream));
    int64_t counted = advance(call->mark, bytes, writes(call));

    finish(call, bytes);
    call_leave(&call->base,
               REC_VALUES(counted, error, call->start < 0 ? -1 : call->start + bytes - counted));
}

static int64_t measure(const struct stream_call *call)
{
    int64_t end = ask_position(call, writes(call));

    return call->start >= 0 && end > call->start ? end - call->start : 0;
}

void stream_end_items(struct stream_call *call, size_t size, size_t count, size_t result)
{
    uint64_t bytes = size * result;

    if (call->file && result < count && size > 1 && !writes(call)) {
        uint64_t with_part = measure(call); /* of the last item, which is read but not reported */

        if (with_part > bytes && with_part < bytes + size)
            bytes = with_part;
    }
    stream_end(call, (int64_t)bytes, result < count);
}

void stream_end_line(struct stream_call *call, const char *line, int size)
{
    if (!call->file)
        return;
    int64_t length = line ? (int64_t)strlen(line) : 0;
    bool whole = !line || length == size - 1 || (length && line[length - 1] == '\n');
    int64_t with_nulls = whole ? 0 : measure(call);

    stream_end(call, with_nulls > length && with_nulls < size ? with_nulls : length, !line);
}

void stream_end_measured(struct stream_call *call, bool stopped)
{
    if (call->file)
        stream_end(call, measure(call), stopped);
}

void stream_unget_end(struct stream_call *call, bool failed)
{
    if (!call->file)
        return;
    struct stream_mark *mark = call->mark;
    int64_t bytes = !failed;

    if (buffer_is_wide(call->stream) && !failed)
        bytes = call->start - ask_position(call, false);
    if (bytes > 0 && mark->position >= bytes) {
        mark->pushed_back += bytes;
        mark->position -= bytes;
    }
    finish(call, -bytes);
    call_end(&call->base, false);
}

/* ---- Flushes, seeks and the end ---- */

/* Begins `noting` when it first has something to say. A stream that another thread has locked is in
 * a call, which does its own accounts. */
static void settle_all(struct call *noting)
{
    _IO_list_lock();
    for (FILE *stream = _IO_list_all; stream; stream = stream->_chain) {
        struct stream_call call;

        if (!stream->_IO_buf_base || !find_file(&call, stream) || ftrylockfile(stream))
            continue;
        struct unseen inlined = catch_up(&call, __fwriting(stream)), other = reconcile(&call);

        if ((inlined.bytes || other.bytes) && !noting->record.stream)
            call_enter(noting, REC_VALUES(0));
        note(noting, call.file, inlined);
        note(noting, call.file, other);
        finish(&call, 0);
        funlockfile(stream);
    }
    _IO_list_unlock();
}

void stream_control_begin(struct stream_call *call, FILE *stream, unsigned options)
{
    if (acquire(call, stream, options)) {
        call_enter(&call->base, REC_VALUES(call->file->path));
        settle(&call->base, call);
    } else if (!stream && sonde_rec_active()) {
        call_enter(&call->base, REC_VALUES(0));
        settle_all(&call->base);
    }
}

void stream_control_end(struct stream_call *call, bool failed)
{
    if (call->file && failed)
        note(&call->base, call->file, reconcile(call));
    if (call->file)
        finish(call, 0);
    else if (call->base.record.stream)
        settle_all(&call->base);
    call_end(&call->base, failed);
}

void stream_seek_begin(struct stream_call *call, FILE *stream, int64_t offset, int whence)
{
    if (!acquire(call, stream, 0))
        return;
    call_enter(&call->base, REC_VALUES(call->file->path, offset, whence));
    settle(&call->base, call);
}

void stream_seek_end(struct stream_call *call, bool failed)
{
    if (!call->file)
        return;
    /* After a seek glibc knows the position without asking the kernel. */
    int64_t position = tell_position(call->stream);

    call->mark->position = owns_position(call) ? position : -1;
    if (!failed)
        call->mark->pushed_back = 0;
    finish(call, 0);
    call_leave(&call->base, REC_VALUES(failed ? -1 : position, call_errno(failed)));
}

/* Once the stream is closed, it is too late to ask how much of its buffer reached the file. */
static int flush_last(const struct call *noting, struct stream_call *call)
{
    int (*flush)(FILE *) = real_function(&real_fflush);

    if (!buffer_pending(call->stream) || !owns_position(call) || flush(call->stream) == 0)
        return 0;
    note(noting, call->file, reconcile(call));
    return errno;
}

int stream_release(const struct call *call, FILE *stream)
{
    struct stream_call last;
    int error = 0;

    if (acquire(&last, stream, 0)) {
        settle(call, &last);
        error = flush_last(call, &last);
        finish(&last, 0);
    }
    descriptor_forget(stream_descriptor(stream));
    return error;
}

int stream_close_end(const struct call *call, int flush_error, int result)
{
    if (flush_error && result == 0) {
        errno = flush_error;
        result = EOF;
    }
    call_end(call, result != 0);
    return result;
}

/* Runs just before libc flushes the streams that are still open. */
static void settle_at_exit(void)
{
    static struct rec_kind kind = {"exit", LAYER_STDIO, OP_OTHER, PLAIN_FIELDS};
    struct call call = call_new(&kind, REC_CALLER);

    settle_all(&call);
    call_end(&call, false);
}

static void count_fork(void)
{
    forks++;
}

__attribute__((constructor)) static void start(void)
{
    static struct real *const reals[] = {&real_ftello, &real_fflush};

    real_bind_early(reals, sizeof reals / sizeof *reals);
    rec_at_exit(settle_at_exit);
    pthread_atfork(NULL, NULL, count_fork);
}
