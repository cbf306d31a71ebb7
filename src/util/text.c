#include "util/text.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static char *escape(const char *name, bool controls)
{
    GString *out = g_string_new(NULL);

    while (*name) {
        gunichar c = g_utf8_get_char_validated(name, -1);

        if (!g_unichar_validate(c) || (controls && g_unichar_iscntrl(c))) {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*name++);
        } else {
            g_string_append_unichar(out, c);
            name = g_utf8_next_char(name);
        }
    }
    return g_string_free(out, FALSE);
}

char *text_utf8(const char *name)
{
    return escape(name, false);
}

char *text_printable(const char *name)
{
    return escape(name, true);
}

json_t *text_json(const char *name)
{
    if (!name)
        return json_null();
    g_autofree char *valid = text_utf8(name);
    return json_string(valid);
}

/* jansson passes on whole characters. */
static int append_json(const char *text, size_t size, void *out)
{
    const char *end = text + size, *plain = text;

    for (const char *at = text; at < end; at = g_utf8_next_char(at)) {
        if ((unsigned char)*at >= 0x7f && g_unichar_iscntrl(g_utf8_get_char(at))) {
            g_string_append_len(out, plain, at - plain);
            g_string_append_printf(out, "\\u%04X", g_utf8_get_char(at));
            plain = g_utf8_next_char(at);
        }
    }
    g_string_append_len(out, plain, end - plain);
    return 0;
}

char *text_of_json(const json_t *json, size_t flags)
{
    GString *out = g_string_new(NULL);

    json_dump_callback(json, append_json, out, flags);
    return g_string_free(out, FALSE);
}

void text_print_json(const json_t *json, FILE *out, size_t flags)
{
    g_autofree char *text = text_of_json(json, flags);

    fputs(text, out);
}

char *text_csv(const char *name)
{
    g_autofree char *printable = text_printable(name);
    GString *cell = g_string_new(printable);

    if (strspn(printable + strspn(printable, " "), "=+-@"))
        g_string_prepend_c(cell, '\'');
    if (strpbrk(cell->str, "\",;")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_prepend_c(cell, '"');
        g_string_append_c(cell, '"');
    }
    return g_string_free(cell, FALSE);
}

/* Three significant digits, in the largest unit that leaves a value of one or more. */
static struct quantity scaled(double value, double step, const char *const *units)
{
    struct quantity out;
    const char *const *unit = units;

    for (; unit[1] && fabs(value) >= step - 0.5; unit++)
        value /= step;
    int decimals = unit == units || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, *unit);
    return out;
}

struct quantity text_bytes(double bytes)
{
    return scaled(bytes, 1024, (const char *[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

struct quantity text_seconds(double seconds)
{
    if (seconds == 0)
        return (struct quantity){"0 s"};
    return scaled(seconds * 1e9, 1000, (const char *[]){"ns", "us", "ms", "s", NULL});
}

struct quantity text_count(int64_t count)
{
    struct quantity out;
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    char *next = out.text;

    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    *next = '\0';
    return out;
}
