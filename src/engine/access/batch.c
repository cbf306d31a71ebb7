#include "engine/access/batch.h"

#include "engine/support/trace.h"

void batch_init(struct batch *batch, struct storage *storage, enum direction direction)
{
    /* Field by field, to leave the arrays untouched. */
    batch->storage = storage;
    batch->direction = direction;
    batch->moved = 0;
    batch->error = 0;
    batch->stopped = false;
    batch->count = 0;
}

bool batch_flush(struct batch *batch)
{
    struct io_list list = {batch->count, batch->offsets, batch->memory};
    int64_t expected = batch->moved;

    if (batch->count == 0 || batch->stopped)
        return !batch->stopped;
    for (int i = 0; i < batch->count; i++)
        expected += (int64_t)batch->memory[i].iov_len;
    struct rec_call phase = phase_begin(batch->direction == WRITING ? PHASE_WRITE : PHASE_READ);
    batch->error = storage_transfer_list(batch->storage, batch->direction, &list, &batch->moved);
    phase_end(phase);
    batch->count = 0;
    batch->stopped = batch->error || batch->moved < expected;
    return !batch->stopped;
}

bool batch_add(struct batch *batch, int64_t offset, void *data, int64_t length)
{
    if (batch->count > 0) {
        struct iovec *last = &batch->memory[batch->count - 1];
        if (batch->offsets[batch->count - 1] + (int64_t)last->iov_len == offset &&
            (char *)last->iov_base + last->iov_len == data) {
            last->iov_len += length;
            return !batch->stopped;
        }
    }
    if (batch->stopped || (batch->count == BATCH_PIECES && !batch_flush(batch)))
        return false;
    batch->offsets[batch->count] = offset;
    batch->memory[batch->count++] = (struct iovec){data, length};
    return true;
}
