/* handles.h - tables from MPI's handles to what Sonde knows about them.
 *
 * A table owns its items, each of which starts with a struct handle_item. Their memory is reused
 * within the table and never given back, so a thread may look at the head of a chain with no lock.
 * A newer item hides an older one of the same key: another thread may get a handle again before
 * the call that freed it has returned. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Handles are integers under one ABI and pointers under another. No valid one is 0. */
#define HANDLE_KEY(handle) ((uintptr_t)(handle))

enum { HANDLE_BUCKET_BITS = 14 };

struct handle_item {
    _Atomic uintptr_t key; /* 0 while it is in no chain */
    struct handle_item *next;
};

/* Give it static storage. All zeros is an empty table, so it takes no room in the library. */
struct handle_table {
    pthread_mutex_t mutex;
    struct handle_item *spare;
    struct handle_item *_Atomic buckets[1 << HANDLE_BUCKET_BITS];
};

/* False only while the program has promised that one thread at a time calls MPI. */
extern bool handles_shared;

static inline void handles_lock(struct handle_table *table)
{
    if (handles_shared)
        pthread_mutex_lock(&table->mutex);
}

static inline void handles_unlock(struct handle_table *table)
{
    if (handles_shared)
        pthread_mutex_unlock(&table->mutex);
}

static inline size_t handle_hash(uintptr_t key, int bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline struct handle_item *_Atomic *handles_bucket(struct handle_table *table, uintptr_t key)
{
    return &table->buckets[handle_hash(key, HANDLE_BUCKET_BITS)];
}

/* ---- With the table's lock held ---- */

/* An item of `size` bytes, the same for the whole table, with undefined contents. NULL, with the
 * loss counted, when memory has run out. */
void *handles_allocate(struct handle_table *table, size_t size);
void handles_recycle(struct handle_table *table, struct handle_item *item);
void handles_link(struct handle_table *table, struct handle_item *item, uintptr_t key);
void handles_unlink(struct handle_table *table, struct handle_item *item);
void *handles_search(struct handle_table *table, uintptr_t key);

/* ---- Without it ---- */

/* Stores a copy of an item. NULL when memory has run out. */
void *handles_add(struct handle_table *table, uintptr_t key, const void *item, size_t size);
void handles_remove(struct handle_table *table, struct handle_item *item);
void *handles_find_slowly(struct handle_table *table, uintptr_t key);

static inline void *handles_find(struct handle_table *table, uintptr_t key)
{
    struct handle_item *head = *handles_bucket(table, key);

    return head && key && head->key == key ? head : handles_find_slowly(table, key);
}
