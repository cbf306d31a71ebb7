/* parallel.h - shares numbered items among a few threads. */
#pragma once
#include <stddef.h>

/* `begin` makes a thread's own state from the shared data, `item` works with it, `end` frees it. */
struct parallel_work {
    void *(*begin)(void *data);
    void (*item)(void *state, size_t number);
    void (*end)(void *state);
};

/* Returns when all are done. Without `begin` and `end`, the state is `data`. */
void parallel_run(const struct parallel_work *work, size_t count, void *data);
