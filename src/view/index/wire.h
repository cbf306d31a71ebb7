/* wire.h - lists of varints: the form of bulk data, in the index and on the way to the page. */
#pragma once
#include <glib.h>

#include "format/varint.h"

/* Adds what was encoded from `start` to `end`. */
static inline void wire_add_encoded(GString *out, const uint8_t *start, const uint8_t *end)
{
    g_string_append_len(out, (const char *)start, end - start);
}

static inline void wire_add(GString *out, uint64_t value)
{
    uint8_t encoded[VARINT_MAX];

    wire_add_encoded(out, encoded, put_varint(encoded, value));
}

static inline struct bytes wire_reader(const GString *in)
{
    return (struct bytes){(const uint8_t *)in->str, (const uint8_t *)in->str + in->len, false};
}

static inline bool wire_has_more(const struct bytes *in)
{
    return in->at < in->end && !in->overrun;
}

/* For g_ptr_array_new_with_free_func and the like. */
static inline void wire_free(void *string)
{
    if (string)
        g_string_free(string, true);
}
