#include "bench/measure/payload.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), RANK_BITS = 22, CALL_BITS = 32 };

/* Odd, so that multiplying by it can be undone. */
#define SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define UNSCRAMBLE UINT64_C(0xf1de83e19937733d)

bool pool_create(struct pool *pool, const struct settings *settings, int64_t call_bytes,
                 int64_t wanted)
{
    int64_t unit = 2 * settings->alignment;

    pool->stride = (call_bytes + unit - 1) / unit * unit;
    pool->slots = CLAMP(settings->buffer_bytes / pool->stride, 1, wanted);
    pool->memory = aligned_alloc(unit, pool->slots * pool->stride + unit);
    pool->first = pool->memory ? pool->memory + settings->alignment : NULL;
    return pool->memory;
}

void pool_destroy(struct pool *pool)
{
    free(pool->memory);
}

static uint64_t word_at(uint64_t seed, int64_t at)
{
    uint64_t word = (seed + at) * SCRAMBLE;

    return (word ^ word >> 29) * SCRAMBLE;
}

static uint64_t seed_of(int rank, int64_t slot)
{
    return word_at((uint64_t)rank << 32, slot);
}

void payload_fill(char *data, int64_t bytes, int rank, int64_t slot)
{
    uint64_t seed = seed_of(rank, slot);
    int64_t at = 0;

    for (; at + WORD <= bytes; at += WORD)
        memcpy(data + at, &(uint64_t){word_at(seed, at)}, WORD);
    memcpy(data + at, &(uint64_t){word_at(seed, at)}, bytes - at);
}

uint64_t payload_stamp(struct origin origin)
{
    uint64_t fields = (uint64_t)(origin.repetition + 1) << (RANK_BITS + CALL_BITS) |
                      (uint64_t)origin.rank << CALL_BITS | (uint32_t)origin.call;
    uint64_t stamp = fields * SCRAMBLE;

    /* Every field reaches the low bytes, which are all that a tiny block has room for. */
    return stamp ^ stamp >> 32 ^ stamp >> 56;
}

void payload_put_stamp(char *data, int64_t bytes, struct origin origin)
{
    memcpy(data, &(uint64_t){payload_stamp(origin)}, MIN(bytes, WORD));
}

struct origin payload_origin(const char *data)
{
    uint64_t stamp;

    memcpy(&stamp, data, WORD);
    uint64_t fields = (stamp ^ stamp >> 32 ^ stamp >> 56) * UNSCRAMBLE;
    return (struct origin){.rank = fields >> CALL_BITS & ((1 << RANK_BITS) - 1),
                           .call = (uint32_t)fields};
}

bool payload_matches(const char *data, int64_t bytes, struct origin origin, int64_t slot)
{
    uint64_t seed = seed_of(origin.rank, slot), difference = 0, word;
    int64_t at = WORD;

    if (memcmp(data, &(uint64_t){payload_stamp(origin)}, MIN(bytes, WORD)) != 0)
        return false;
    for (; at + WORD <= bytes; at += WORD) {
        memcpy(&word, data + at, WORD);
        difference |= word ^ word_at(seed, at);
    }
    return !difference &&
           (at >= bytes || memcmp(data + at, &(uint64_t){word_at(seed, at)}, bytes - at) == 0);
}
