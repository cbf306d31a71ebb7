/* table.h - aligned columns on standard output. */
#pragma once
#include <glib.h>

/* `alignments` has an 'l' or an 'r' for each column. */
struct table *table_new(const char *alignments);
/* Cells are separated by tabs, so names from a trace go through printable(). A row without a tab
 * stands alone and widens no column. */
void table_row(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints a blank line and the rows, and frees the table. */
void table_print(struct table *table);

/* As text_printable, but kept until the program ends; "-" for NULL. */
const char *printable(const char *name);
/* "" for 1, else "s". */
const char *plural(gint64 count);
