#include "cli/table.h"

#include <stdio.h>
#include <string.h>

#include "util/text.h"

/* A longer cell pushes the rest of its row aside. */
enum { COLUMNS_MAX = 16, WIDTH_MAX = 48 };

struct table {
    const char *alignments;
    GPtrArray *rows; /* of string vectors */
    int widths[COLUMNS_MAX];
};

static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);

        width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
    }
    return width;
}

struct table *table_new(const char *alignments)
{
    struct table *table = g_new0(struct table, 1);

    g_assert(strlen(alignments) <= COLUMNS_MAX);
    table->alignments = alignments;
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    return table;
}

void table_row(struct table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *row = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char **cells = g_strsplit(row, "\t", (int)strlen(table->alignments));
    for (int i = 0; cells[i] && cells[1]; i++)
        table->widths[i] = CLAMP(width_of(cells[i]), table->widths[i], WIDTH_MAX);
    g_ptr_array_add(table->rows, cells);
}

static void print_row(const struct table *table, char **cells)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (int i = 0; cells[i]; i++) {
        int padding = MAX(table->widths[i] - width_of(cells[i]), 0);
        int before = table->alignments[i] == 'r' ? padding : 0;

        if (table->widths[i] > 0 || cells[i][0])
            g_string_append_printf(line, "%*s%s%*s  ", before, "", cells[i], padding - before, "");
    }
    puts(g_strchomp(line->str));
}

void table_print(struct table *table)
{
    putchar('\n');
    for (guint i = 0; i < table->rows->len; i++)
        print_row(table, table->rows->pdata[i]);
    g_ptr_array_unref(table->rows);
    g_free(table);
}

const char *printable(const char *name)
{
    static GStringChunk *kept;
    g_autofree char *text = text_printable(name ? name : "-");

    if (!kept)
        kept = g_string_chunk_new(4096);
    return g_string_chunk_insert_const(kept, text);
}

const char *plural(gint64 count)
{
    return count == 1 ? "" : "s";
}
