/* print.h - shows the results, which are the document that --json prints. */
#pragma once
#include <glib.h>
#include <jansson.h>
#include <stdio.h>

enum { BENCH_COLUMNS = 9 };

/* A field of a row; "" or 0 where it is null. */
const char *bench_text(const json_t *row, const char *key);
double bench_number(const json_t *row, const char *key);

/* What sets a row apart but for its size, such as "write posix local direct". To be freed. */
char *bench_series(const json_t *row);
/* One line about the directory, the host and the MPI library. To be freed. */
char *bench_heading(const json_t *document);
/* The table's cells for a row, or its headings for NULL. To be freed with g_strfreev. */
char **bench_cells(const json_t *row);
extern const char bench_legend[];

void bench_print_table(const json_t *document);
void bench_print_csv(const json_t *document);
void bench_print_html(const json_t *document, FILE *out);
