/* batch.h - collects pieces for list I/O. */
#pragma once
#include "engine/storage/storage.h"

enum { BATCH_PIECES = 256 };

struct batch {
    struct storage *storage;
    enum direction direction;
    int64_t moved;
    int error;    /* an errno value */
    bool stopped; /* by an error or the end of the file */
    int count;
    int64_t offsets[BATCH_PIECES];
    struct iovec memory[BATCH_PIECES];
};

void batch_init(struct batch *batch, struct storage *storage, enum direction direction);
/* These return false once the batch has stopped. Pieces come in the file's order. */
bool batch_add(struct batch *batch, int64_t offset, void *data, int64_t length);
bool batch_flush(struct batch *batch);
