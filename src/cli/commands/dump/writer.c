#include "writer.h"

#include <stdio.h>

enum { BILLION = 1000000000 };

#define TEN(tens)                                                                         \
#tens "0" #tens "1" #tens "2" #tens "3" #tens "4" #tens "5" #tens "6" #tens "7" #tens \
          "8" #tens "9"
static const char pairs[] = TEN(0) TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9);

static void write_out(struct writer *writer, const char *bytes, size_t size)
{
    if (!writer->failed && fwrite(bytes, 1, size, stdout) != size)
        writer->failed = true;
}

void writer_flush(struct writer *writer)
{
    write_out(writer, writer->buffer, writer->used);
    writer->used = 0;
}

void write_long(struct writer *writer, const char *bytes, size_t size)
{
    writer_flush(writer);
    write_out(writer, bytes, size);
}

/* Makes room for a number, and writes its sign. Digits go through a pointer of their own: after a
 * store through `writer`, the compiler would have to load `used` again. */
static inline char *begin_number(struct writer *writer, bool negative)
{
    if (WRITER_SIZE - writer->used < NUMBER_ROOM)
        writer_flush(writer);
    writer->buffer[writer->used] = '-';
    return writer->buffer + writer->used + negative;
}

static inline void put_pair(char *out, uint32_t value)
{
    memcpy(out, pairs + value * 2, 2);
}

/* Returns the end. */
static inline char *put_number(char *out, uint64_t value)
{
    size_t count = 1;

    for (uint64_t limit = 10; count < 19 && value >= limit; limit *= 10)
        count++;
    for (char *next = out + count; value >= 10; value /= 100, next -= 2) {
        put_pair(next - 2, value % 100);
        if (value < 100)
            return out + count;
    }
    *out = (char)('0' + value);
    return out + count;
}

static inline uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

void write_any_number(struct writer *writer, int64_t number)
{
    char *out = begin_number(writer, number < 0);

    writer->used = put_number(out, magnitude(number)) - writer->buffer;
}

void write_seconds(struct writer *writer, int64_t nanoseconds)
{
    char *out = put_number(begin_number(writer, nanoseconds < 0), magnitude(nanoseconds) / BILLION);
    uint32_t fraction = magnitude(nanoseconds) % BILLION;
    uint32_t high = fraction / 10000 % 10000, low = fraction % 10000;

    out[0] = '.';
    out[1] = (char)('0' + fraction / 100000000);
    put_pair(out + 2, high / 100);
    put_pair(out + 4, high % 100);
    put_pair(out + 6, low / 100);
    put_pair(out + 8, low % 100);
    writer->used = out + 10 - writer->buffer;
}
