/* text.h - how names and quantities are shown. A name from a trace is any bytes but NUL. */
#pragma once
#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Valid UTF-8, with each byte that was not written as \xNN. The caller frees it. */
char *text_utf8(const char *name);
/* As text_utf8, with control characters escaped too: safe on a terminal, and one line. */
char *text_printable(const char *name);
/* A JSON string as by text_utf8, or JSON null for NULL. */
json_t *text_json(const char *name);
/* As json_dumps and json_dumpf, with the control characters escaped that JSON would let through. */
char *text_of_json(const json_t *json, size_t flags);
void text_print_json(const json_t *json, FILE *out, size_t flags);
/* One CSV cell: quoted where needed, and kept as text by a spreadsheet. The caller frees it. */
char *text_csv(const char *name);

/* Short quantities are returned by value, so that they need no freeing:
 * printf("%s", text_bytes(n).text). */
struct quantity {
    char text[32];
};

struct quantity text_bytes(double bytes);     /* 512 B, 1.50 MiB */
struct quantity text_seconds(double seconds); /* 830 ns, 12.5 ms, 3.20 s */
struct quantity text_count(int64_t count);    /* 1,234,567 */
