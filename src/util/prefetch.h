/* prefetch.h - asks the processor for memory that will soon be needed. Any address is harmless. */
#pragma once
#include <stddef.h>
#include <stdint.h>

static inline void prefetch_bytes(const void *start, size_t size)
{
    enum { CACHE_LINE = 64 };

#pragma GCC unroll 16
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)start + offset));
    __builtin_prefetch((const void *)((uintptr_t)start + size - 1));
}
