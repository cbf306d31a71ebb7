#include "intercept/posix/aio.h"

#include <errno.h>

/* What we know of a request. It is kept in the control block's reserved bytes, which neither glibc
 * nor the program uses, so that any number of requests needs no table. */
struct __attribute__((may_alias)) tag {
    _Atomic int64_t request; /* 0 once its end has been noted */
    int64_t path;
    uint32_t origin, site;
    uint64_t seal; /* tells a tag from whatever the bytes held before */
};
_Static_assert(sizeof(struct tag) <= sizeof((struct aiocb *)0)->__glibc_reserved, "a tag fits");

static struct rec_kind listed_read = {"aio_read", LAYER_POSIX, OP_READ, SUBMIT_FIELDS};
static struct rec_kind listed_write = {"aio_write", LAYER_POSIX, OP_WRITE, SUBMIT_FIELDS};
static struct rec_kind note_done = {"done", LAYER_POSIX, NOTE_DONE, TRAIT_NOTE | TRAIT_INSTANT,
                                    .enter = {FIELD_REQUEST, FIELD_ORIGIN, FIELD_ORIGIN_SITE,
                                              FIELD_PATH, FIELD_OFFSET, FIELD_BYTES, FIELD_ERROR,
                                              FIELD_CANCELLED}};
static _Atomic int64_t last_request;

static uint64_t seal_of(const struct aiocb *block)
{
    return (uintptr_t)block ^ 0x736f6e6465616f69;
}

static struct tag *tag_of(const struct aiocb *block)
{
    struct tag *tag = block ? (struct tag *)block->__glibc_reserved : NULL;

    return tag && tag->seal == seal_of(block) ? tag : NULL;
}

static int64_t offset_of(const struct aiocb *block, bool writes)
{
    struct open_file *file = writes ? descriptor_file(block->aio_fildes) : NULL;

    return file && file->appends ? -1 : block->aio_offset;
}

void aio_submit_begin(struct submission *call, struct aiocb *block)
{
    struct open_file *file = descriptor_file(block->aio_fildes);
    struct tag *tag = (struct tag *)block->__glibc_reserved;
    struct rec_kind *kind = call->base.kind;

    tag->seal = 0;
    call->request = file ? ++last_request : 0;
    if (file)
        call_enter(&call->base,
                   REC_VALUES(file->path, call->request, offset_of(block, kind->op == OP_WRITE),
                              block->aio_nbytes));
    if (!file || !call->base.record.stream)
        return;
    tag->request = call->request;
    tag->path = file->path;
    tag->origin = sonde_rec_kind(kind);
    tag->site = sonde_rec_site(call->base.record);
    tag->seal = seal_of(block);
}

void aio_submit_end(const struct submission *call, int result)
{
    call_leave(&call->base, REC_VALUES(call_errno(result < 0), result < 0 ? 0 : call->request));
}

static bool is_transfer(const struct aiocb *block)
{
    return block && (block->aio_lio_opcode == LIO_READ || block->aio_lio_opcode == LIO_WRITE);
}

void aio_list_begin(struct call *call, struct aiocb *const *blocks, int count)
{
    for (int i = 0; i < count; i++) {
        if (!is_transfer(blocks[i]))
            continue;
        struct rec_kind *kind =
            blocks[i]->aio_lio_opcode == LIO_READ ? &listed_read : &listed_write;
        /* A frame below the list's own, or the recorder would take that call for abandoned. */
        struct submission entry = {.base = call_new(kind, REC_CALLER)};

        if (!call->record.stream)
            call_on_range(call, blocks[i]->aio_fildes, count, 0);
        aio_submit_begin(&entry, blocks[i]);
        aio_submit_end(&entry, 0);
    }
}

static void note_if_done(const struct call *call, const struct aiocb *block)
{
    struct tag *tag = tag_of(block);

    if (!tag || !call->record.stream)
        return;
    int error = __atomic_load_n(&block->__error_code, __ATOMIC_ACQUIRE);
    int64_t request = error == EINPROGRESS ? 0 : atomic_exchange(&tag->request, 0);

    if (request)
        sonde_rec_note(call->record, &note_done,
                       REC_VALUES(request, tag->origin, tag->site, tag->path,
                                  offset_of(block, block->aio_lio_opcode == LIO_WRITE),
                                  error ? 0 : block->__return_value, call_error_number(error),
                                  error == ECANCELED));
}

void aio_request_begin(struct call *call, const struct aiocb *block)
{
    struct tag *tag = tag_of(block);

    if (tag)
        call_enter(call, REC_VALUES(tag->path, tag->request));
}

void aio_poll_end(const struct call *call, const struct aiocb *block, int result)
{
    if (result != EINPROGRESS) {
        note_if_done(call, block);
        call_leave(call, REC_VALUES(1));
    } else if (call->record.stream) {
        sonde_rec_leave_idle(call->record, REC_VALUES(0));
    }
}

void aio_cancel_begin(struct call *call, int fd, const struct aiocb *block)
{
    struct tag *tag = tag_of(block);

    call_on_range(call, fd, tag ? tag->request : 0, 0);
}

void aio_wait_begin(struct call *call, const struct aiocb *const *blocks, int count)
{
    for (int i = 0; i < count; i++) {
        struct tag *tag = tag_of(blocks[i]);

        if (tag) {
            call_enter(call, REC_VALUES(tag->path, count));
            return;
        }
    }
}

void aio_wait_end(const struct call *call, const struct aiocb *const *blocks, int count,
                  bool failed)
{
    for (int i = 0; i < count; i++)
        note_if_done(call, blocks[i]);
    call_end(call, failed);
}
