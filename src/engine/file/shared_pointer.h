/* shared_pointer.h - the file pointer that all ranks share.
 *
 * It lives in a small hidden file under a lock, so that a rank can move it while the others are
 * busy. That file is made on first use and removed at close. Results are errno values. */
#pragma once
#include "engine/storage/storage.h"

struct shared_pointer {
    char *path;
    pthread_mutex_t opening;
    bool open;
    struct storage storage;
    /* A stored value from an earlier generation stands for `start`, so a reset needs no access. */
    int64_t generation, start;
};

/* `token` tells this open from any other. With a `folder`, the hidden file goes there instead of
 * beside the data. Returns false when memory runs out. */
bool shared_pointer_init(struct shared_pointer *pointer, const char *data_path, const char *folder,
                         uint64_t token);
/* All ranks call these with the same arguments, when none is using the pointer. */
void shared_pointer_reset(struct shared_pointer *pointer, int64_t value);
void shared_pointer_free(struct shared_pointer *pointer);

int shared_pointer_advance(struct shared_pointer *pointer, int64_t amount, int64_t *before);
