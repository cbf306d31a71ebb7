#include "intercept/mpi/backend/handles.h"

#include <string.h>

#include "record/record.h"

enum { SLAB_SIZE = 16384 };

bool handles_shared = true;

void handles_recycle(struct handle_table *table, struct handle_item *item)
{
    item->next = table->spare;
    table->spare = item;
}

void *handles_allocate(struct handle_table *table, size_t size)
{
    if (!table->spare) {
        char *slab = sonde_rec_map(SLAB_SIZE);

        if (!slab) {
            sonde_rec_lose(1);
            return NULL;
        }
        for (size_t used = 0; used + size <= SLAB_SIZE; used += size)
            handles_recycle(table, (struct handle_item *)(slab + used));
    }
    struct handle_item *item = table->spare;
    table->spare = item->next;
    return item;
}

void handles_link(struct handle_table *table, struct handle_item *item, uintptr_t key)
{
    struct handle_item *_Atomic *bucket = handles_bucket(table, key);

    item->next = *bucket;
    /* A reader that sees the key sees the contents too. */
    atomic_store_explicit(&item->key, key, memory_order_release);
    atomic_store_explicit(bucket, item, memory_order_release);
}

void handles_unlink(struct handle_table *table, struct handle_item *item)
{
    struct handle_item *_Atomic *bucket = handles_bucket(table, item->key);
    struct handle_item *before = *bucket;

    if (before == item) {
        atomic_store_explicit(bucket, item->next, memory_order_release);
    } else {
        while (before->next != item)
            before = before->next;
        before->next = item->next;
    }
    atomic_store_explicit(&item->key, 0, memory_order_release);
}

void *handles_search(struct handle_table *table, uintptr_t key)
{
    struct handle_item *item = *handles_bucket(table, key);

    while (item && item->key != key)
        item = item->next;
    return item;
}

void *handles_add(struct handle_table *table, uintptr_t key, const void *item, size_t size)
{
    handles_lock(table);
    struct handle_item *copy = key ? handles_allocate(table, size) : NULL;
    if (copy) {
        memcpy(copy + 1, (const struct handle_item *)item + 1, size - sizeof *copy);
        handles_link(table, copy, key);
    }
    handles_unlock(table);
    return copy;
}

void handles_remove(struct handle_table *table, struct handle_item *item)
{
    handles_lock(table);
    if (item->key) {
        handles_unlink(table, item);
        handles_recycle(table, item);
    }
    handles_unlock(table);
}

void *handles_find_slowly(struct handle_table *table, uintptr_t key)
{
    handles_lock(table);
    void *item = handles_search(table, key);
    handles_unlock(table);
    return item;
}
