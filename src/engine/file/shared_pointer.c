#include "engine/file/shared_pointer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct stored {
    int64_t generation, value;
};

bool shared_pointer_init(struct shared_pointer *pointer, const char *data_path, const char *folder,
                         uint64_t token)
{
    /* Absolute, since the program may change its directory. */
    char *path = realpath(data_path, NULL);

    if (!path)
        return false;
    const char *name = basename(path);
    if (asprintf(&pointer->path, "%s/.%.200s.shfp.%016" PRIx64, folder ? folder : dirname(path),
                 name, token) < 0)
        pointer->path = NULL;
    free(path);
    return pointer->path;
}

void shared_pointer_reset(struct shared_pointer *pointer, int64_t value)
{
    pointer->generation++;
    pointer->start = value;
}

void shared_pointer_free(struct shared_pointer *pointer)
{
    if (pointer->open) {
        storage_close(&pointer->storage);
        unlink(pointer->path);
    }
    free(pointer->path);
}

static int ensure_open(struct shared_pointer *pointer)
{
    int error = 0;

    pthread_mutex_lock(&pointer->opening);
    if (!pointer->open)
        error = storage_open(&pointer->storage, &posix_driver, pointer->path,
                             O_RDWR | O_CREAT | O_NOFOLLOW);
    pointer->open = !error;
    pthread_mutex_unlock(&pointer->opening);
    return error;
}

/* Runs under the lock, which on NFS also refreshes and flushes the cache. */
static int advance(struct shared_pointer *pointer, int64_t amount, int64_t *before)
{
    struct storage *storage = &pointer->storage;
    struct stored stored = {0};
    int64_t moved = 0;
    int error = storage->driver->transfer(storage, READING, &stored, sizeof stored, 0, &moved);

    if (moved < (int64_t)sizeof stored || stored.generation != pointer->generation)
        stored = (struct stored){pointer->generation, pointer->start};
    *before = stored.value;
    if (error || amount == 0)
        return error;
    if (__builtin_add_overflow(stored.value, amount, &stored.value))
        return EOVERFLOW;
    return storage->driver->transfer(storage, WRITING, &stored, sizeof stored, 0, &moved);
}

int shared_pointer_advance(struct shared_pointer *pointer, int64_t amount, int64_t *before)
{
    int error = ensure_open(pointer);

    if (!error)
        error = storage_lock(&pointer->storage, EXCLUSIVE, 0, sizeof(struct stored));
    return error ? error : storage_unlock(&pointer->storage, advance(pointer, amount, before));
}
