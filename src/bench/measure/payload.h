/* payload.h - the buffers, and the data in them.
 *
 * The pool is a row of slots, each the size of one call. A slot holds incompressible bytes that
 * depend on the rank and the slot. Its first 8 bytes are replaced by a stamp that names the rank,
 * the call and the repetition, so that stale, missing and misplaced blocks all show. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "bench/settings.h"

struct pool {
    char *memory, *first;
    int64_t stride, slots;
};

/* Which call of which rank wrote a block, in which of the row's repetitions. */
struct origin {
    int rank;
    int64_t call;
    int repetition;
};

/* Slots of `call_bytes` at odd multiples of the alignment, so that asking for 512 never gives
 * 4096. At most `wanted` of them. False if there is no memory. */
bool pool_create(struct pool *pool, const struct settings *settings, int64_t call_bytes,
                 int64_t wanted);
void pool_destroy(struct pool *pool);

static inline char *pool_slot(const struct pool *pool, int64_t index)
{
    return pool->first + index % pool->slots * pool->stride;
}

void payload_fill(char *data, int64_t bytes, int rank, int64_t slot);
uint64_t payload_stamp(struct origin origin);
void payload_put_stamp(char *data, int64_t bytes, struct origin origin);
/* The rank and the call in the stamp of a block of 8 bytes or more. */
struct origin payload_origin(const char *data);
/* True if the block is what payload_fill and payload_put_stamp made. */
bool payload_matches(const char *data, int64_t bytes, struct origin origin, int64_t slot);
