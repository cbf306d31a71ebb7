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

/* Makes room for a number, writes its sign, and returns its magnitude. */
static inline uint64_t begin_number(struct writer *writer, int64_t number)
{
    if (WRITER_SIZE - writer->used < NUMBER_ROOM)
        writer_flush(writer);
    if (number >= 0)
        return number;
    writer->buffer[writer->used++] = '-';
    return -(uint64_t)number;
}

static inline void write_digits(struct writer *writer, uint64_t value, size_t count)
{
    char *digits = writer->buffer + writer->used;

    writer->used += count;
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(digits + count - 2, pairs + value % 100 * 2, 2);
    if (count)
        digits[0] = (char)('0' + value);
}

static inline size_t digit_count(uint64_t value)
{
    size_t count = 1;

    for (uint64_t limit = 10; count < 19 && value >= limit; limit *= 10)
        count++;
    return count;
}

void write_number(struct writer *writer, int64_t number)
{
    uint64_t value = begin_number(writer, number);

    write_digits(writer, value, digit_count(value));
}

void write_seconds(struct writer *writer, int64_t nanoseconds)
{
    uint64_t value = begin_number(writer, nanoseconds);

    write_digits(writer, value / BILLION, digit_count(value / BILLION));
    writer->buffer[writer->used++] = '.';
    write_digits(writer, value % BILLION, 9);
}
