/* varint.h - numbers in as few bytes as they need: seven bits a byte, the lowest first. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VARINT_MAX = 10 };

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; __builtin_expect(value >= 0x80, 0); value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Zigzag coding keeps small negative numbers short. */
static inline uint8_t *put_signed(uint8_t *at, int64_t value)
{
    return put_varint(at, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

/* Bytes to decode. Reading past their end gives zeros and sets `overrun`. */
struct bytes {
    const uint8_t *at, *end;
    bool overrun;
};

static inline uint64_t take_varint(struct bytes *in)
{
    uint64_t value = 0;

    if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1))
        return *in->at++;
    for (unsigned shift = 0; in->at < in->end && shift < 64; shift += 7) {
        uint8_t byte = *in->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->overrun = true;
    return 0;
}

static inline int64_t take_signed(struct bytes *in)
{
    uint64_t coded = take_varint(in);

    return (int64_t)((coded >> 1) ^ -(coded & 1));
}

/* NULL on an overrun. */
static inline const uint8_t *take_bytes(struct bytes *in, uint64_t size)
{
    if (size > (size_t)(in->end - in->at)) {
        in->overrun = true;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

/* Differences between any two 64-bit values wrap round, on both sides alike. */
static inline int64_t wrapping_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_subtract(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}
