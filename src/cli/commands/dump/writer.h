/* writer.h - buffered standard output, several times as fast as printf for millions of lines. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WRITER_SIZE = 1 << 16, NUMBER_ROOM = 32 };

struct writer {
    size_t used;
    bool failed;
    char buffer[WRITER_SIZE];
};

void writer_flush(struct writer *writer);
void write_long(struct writer *writer, const char *bytes, size_t size);
void write_any_number(struct writer *writer, int64_t number);
/* As seconds with nine decimals. */
void write_seconds(struct writer *writer, int64_t nanoseconds);

static inline void write_bytes(struct writer *writer, const char *bytes, size_t size)
{
    if (size > WRITER_SIZE - writer->used) {
        write_long(writer, bytes, size);
        return;
    }
    memcpy(writer->buffer + writer->used, bytes, size);
    writer->used += size;
}

static inline void write_text(struct writer *writer, const char *text)
{
    write_bytes(writer, text, strlen(text));
}

static inline void write_string(struct writer *writer, const GString *string)
{
    write_bytes(writer, string->str, string->len);
}

static inline void write_number(struct writer *writer, int64_t number)
{
    if (number >= 0 && number < 10)
        write_bytes(writer, &"0123456789"[number], 1);
    else
        write_any_number(writer, number);
}
