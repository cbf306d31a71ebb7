#include "mpe/pack.h"

#include <stdatomic.h>
#include <string.h>

#include "mpe/api.h"
#include "mpe/copies.h"

enum { SET_BITS = 13, WAYS = 8, FIRST_BYTES = 3, TEXT_LENGTH_SIZE = 2 };

/* One atomic word, so that threads need no lock. The first bytes show whether the memory has been
 * put to another use since. */
union packing {
    uint64_t word;
    struct {
        uint64_t address_hash : 32, size : 8, first : 8 * FIRST_BYTES;
    };
};

static _Atomic uint64_t packings[1 << SET_BITS][WAYS];

/* Of at most `size` bytes. A word that was stored in pieces would be slow to load again. */
static inline int64_t load_word(const char *bytes, size_t size)
{
    uint64_t word = 0;
    uint32_t low, high;

    if (size >= sizeof word) {
        memcpy(&word, bytes, sizeof word);
    } else if (size >= sizeof low) {
        memcpy(&low, bytes, sizeof low);
        memcpy(&high, bytes + size - sizeof high, sizeof high);
        word = low | (uint64_t)high << 8 * (size - sizeof high);
    } else {
        while (size--)
            word = word << 8 | (uint8_t)bytes[size];
    }
    return (int64_t)word;
}

static uint64_t hash_of(const char *buffer)
{
    return (uintptr_t)buffer * UINT64_C(0x9e3779b97f4a7c15);
}

/* The entry of `buffer`, or else a free one, or NULL. */
static _Atomic uint64_t *find(const char *buffer, union packing *found)
{
    _Atomic uint64_t *set = packings[hash_of(buffer) >> (64 - SET_BITS)];

    for (int way = 0; way < WAYS; way++) {
        found->word = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (!found->word || found->address_hash == (uint32_t)(hash_of(buffer) >> 16))
            return &set[way];
    }
    found->word = 0;
    return NULL;
}

static void remember(const char *buffer, size_t size)
{
    static atomic_uint evictions;
    union packing packing = {.address_hash = (uint32_t)(hash_of(buffer) >> 16),
                             .size = (uint8_t)size};
    union packing found;
    _Atomic uint64_t *entry;

    packing.first = load_word(buffer, size < sizeof(uint32_t) ? size : sizeof(uint32_t));
    do {
        if (!(entry = find(buffer, &found))) {
            packings[hash_of(buffer) >> (64 - SET_BITS)][evictions++ % WAYS] = packing.word;
            return;
        }
    } while (found.word != packing.word &&
             !atomic_compare_exchange_weak(entry, &found.word, packing.word));
}

/* 0 if `buffer` does not hold what was packed there. */
static size_t packed_size(const char *buffer)
{
    union packing packing;

    find(buffer, &packing);
    for (size_t i = 0; i < packing.size && i < FIRST_BYTES; i++)
        if ((uint8_t)buffer[i] != (uint8_t)(packing.first >> 8 * i))
            return 0;
    return packing.size;
}

bool pack_read(struct payload *payload, const char *buffer, size_t size)
{
    size_t packed = size ? packed_size(buffer) : 0;

    if (!packed || packed > size)
        packed = copies_recognise(buffer, size);
    size_t used = packed ? packed : strnlen(buffer, size < PAYLOAD_SIZE ? size : PAYLOAD_SIZE);
    *payload = (struct payload){.packed_size = (int64_t)packed};
    for (size_t at = 0; at < used; at += sizeof(uint64_t))
        payload->words[at / sizeof(uint64_t)] = load_word(buffer + at, used - at);
    return used;
}

static inline void put_big_endian(char *to, const void *number, size_t size)
{
    uint64_t word = __builtin_bswap64((uint64_t)load_word(number, size)) >> (64 - 8 * size);

    /* Copies of a constant size are single stores. */
    if (size == sizeof(uint32_t))
        memcpy(to, &word, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(to, &word, sizeof(uint64_t));
    else
        memcpy(to, &word, size);
}

int MPE_Log_pack(MPE_LOG_BYTES bytebuf, int *position, char token, int count, const void *data)
{
    size_t each = token == 's' ? 1 : payload_number_size(token);

    if (!bytebuf || !position || !each || *position < 0 || count < 0 || (count && !data))
        return MPE_LOG_PACK_FAIL;
    size_t end = (size_t)*position + (token == 's' ? TEXT_LENGTH_SIZE : 0) + each * (size_t)count;
    if (end > PAYLOAD_SIZE)
        return MPE_LOG_PACK_FAIL;

    if (token == 's')
        put_big_endian(bytebuf + *position, &(uint16_t){(uint16_t)count}, TEXT_LENGTH_SIZE);
    char *values = bytebuf + end - each * (size_t)count;
    for (size_t at = 0; at < each * (size_t)count; at += each)
        put_big_endian(values + at, (const char *)data + at, each);
    copies_expect(bytebuf, (size_t)*position, end);
    *position = (int)end;
    remember(bytebuf, end);
    return MPE_LOG_OK;
}
