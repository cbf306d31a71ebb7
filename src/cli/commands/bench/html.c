/* html.c - the results as one page without scripts: rate against request size, and the table. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "cli/commands/bench/print.h"
#include "util/text.h"

enum { WIDTH = 760, HEIGHT = 360, LEFT = 90, RIGHT = 720, TOP = 15, BOTTOM = 310, MOST_TICKS = 10 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
    "<title>Sonde file system benchmark</title>\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:15px/1.4 system-ui,sans-serif;max-width:74em;margin:2em auto;padding:0 1em}\n"
    "svg text{fill:CanvasText;font-size:12px}.plot{width:100%;max-width:760px}\n"
    ".grid{stroke:#8884}h2{text-transform:capitalize}ul{list-style:none;columns:22em;padding:0}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;white-space:pre}\n"
    "td,th{padding:.15em .6em;text-align:right;border-bottom:1px solid #8884}\n"
    "td:first-child,th:first-child{text-align:left}\n</style>\n";

/* Whole powers of two at the ends of a logarithmic axis. */
struct scale {
    int low, high;
};

struct plot {
    FILE *out;
    GPtrArray *rows;
    struct scale sizes, rates;
};

static void include(struct scale *scale, double value)
{
    scale->low = MIN(scale->low, (int)floor(log2(value)));
    scale->high = MAX(scale->high, MAX((int)ceil(log2(value)), scale->low + 1));
}

static double position(struct scale scale, double value, int from, int to)
{
    return from + (to - from) * (log2(value) - scale.low) / (scale.high - scale.low);
}

static double x_of(const struct plot *plot, const json_t *row)
{
    return position(plot->sizes, bench_number(row, "bytes"), LEFT, RIGHT);
}

/* The rate that goes with one of a row's times, or with its median if that time is missing. */
static double rate_at(const json_t *row, const char *key)
{
    double seconds = bench_number(row, key), rate = bench_number(row, "bytes_per_second");

    return seconds ? rate * bench_number(row, "median_seconds") / seconds : rate;
}

static double y_of(const struct plot *plot, const json_t *row, const char *key)
{
    return position(plot->rates, rate_at(row, key), BOTTOM, TOP);
}

static int tick_step(struct scale scale)
{
    return (scale.high - scale.low) / MOST_TICKS + 1;
}

static void print_axes(const struct plot *plot)
{
    for (int power = plot->sizes.low; power <= plot->sizes.high; power += tick_step(plot->sizes)) {
        double x = position(plot->sizes, exp2(power), LEFT, RIGHT);

        fprintf(
            plot->out,
            "<path class=grid d='M%.1f %dV%d'/><text x=%.1f y=%d text-anchor=middle>%s</text>\n", x,
            TOP, BOTTOM, x, BOTTOM + 18, text_bytes(exp2(power)).text);
    }
    for (int power = plot->rates.low; power <= plot->rates.high; power += tick_step(plot->rates)) {
        double y = position(plot->rates, exp2(power), BOTTOM, TOP);

        fprintf(plot->out,
                "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>%s/s</text>\n",
                LEFT, y, RIGHT, LEFT - 8, y + 4, text_bytes(exp2(power)).text);
    }
    fprintf(plot->out, "<text x=%d y=%d text-anchor=middle>Request size</text>\n",
            (LEFT + RIGHT) / 2, HEIGHT - 8);
}

static void print_point(const struct plot *plot, const json_t *row, const char *colour)
{
    g_auto(GStrv) cells = bench_cells(row);
    bool converged = json_is_true(json_object_get(row, "converged"));
    double x = x_of(plot, row);

    fprintf(plot->out,
            "<path d='M%.1f %.1fV%.1f' stroke=%s /><circle cx=%.1f cy=%.1f r=4 stroke=%s fill=%s>"
            "<title>%s, %s: %s</title></circle>\n",
            x, y_of(plot, row, "median_low_seconds"), y_of(plot, row, "median_high_seconds"),
            colour, x, y_of(plot, row, "median_seconds"), colour, converged ? colour : "Canvas",
            cells[0], cells[2], cells[3]);
}

/* Draws the series that begins at row `first`, adds it to the legend and returns its end. */
static guint print_series(const struct plot *plot, guint first, int number, GString *legend)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#888888"};
    const char *colour = colours[number % G_N_ELEMENTS(colours)];
    int dash = 3 * (number / G_N_ELEMENTS(colours));
    g_autofree char *name = bench_series(plot->rows->pdata[first]);
    guint end = first;

    fprintf(plot->out, "<polyline fill=none stroke-width=2 stroke=%s stroke-dasharray=%d points='",
            colour, dash);
    for (; end < plot->rows->len; end++) {
        const json_t *row = plot->rows->pdata[end];
        g_autofree char *series = bench_series(row);

        if (strcmp(series, name) != 0)
            break;
        fprintf(plot->out, "%.1f,%.1f ", x_of(plot, row), y_of(plot, row, "median_seconds"));
    }
    fputs("'/>\n", plot->out);
    for (guint i = first; i < end; i++)
        print_point(plot, plot->rows->pdata[i], colour);
    g_string_append_printf(legend,
                           "<li><svg width=28 height=10><path d='M0 5H28' stroke-width=3 stroke=%s "
                           "stroke-dasharray=%d /></svg> %s\n",
                           colour, dash, name);
    return end;
}

static void print_plot(const json_t *results, const char *op, FILE *out)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) legend = g_string_new(NULL);
    struct plot plot = {out, rows, {INT_MAX, INT_MIN}, {INT_MAX, INT_MIN}};

    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *row = json_array_get(results, i);

        if (strcmp(bench_text(row, "op"), op) != 0)
            continue;
        g_ptr_array_add(rows, row);
        include(&plot.sizes, bench_number(row, "bytes"));
        include(&plot.rates, rate_at(row, "median_low_seconds"));
        include(&plot.rates, rate_at(row, "median_high_seconds"));
    }
    if (rows->len == 0)
        return;
    fprintf(out,
            "<h2>%s</h2>\n<svg class=plot viewBox='0 0 %d %d' role=img "
            "aria-label='%s rate by request size'>\n",
            op, WIDTH, HEIGHT, op);
    print_axes(&plot);
    for (guint first = 0, number = 0; first < rows->len; number++)
        first = print_series(&plot, first, number, legend);
    fprintf(out, "</svg>\n<ul>\n%s</ul>\n", legend->str);
}

static void print_table_row(const json_t *row, FILE *out)
{
    g_auto(GStrv) cells = bench_cells(row);
    const char *tag = row ? "td" : "th";

    fputs("<tr>", out);
    for (int column = 0; column < BENCH_COLUMNS; column++)
        fprintf(out, "<%s>%s</%s>", tag, cells[column], tag);
    fputs("</tr>\n", out);
}

void bench_print_html(const json_t *document, FILE *out)
{
    const json_t *results = json_object_get(document, "results");
    g_autofree char *heading = bench_heading(document);
    g_autofree char *escaped = g_markup_escape_text(heading, -1);

    fprintf(out,
            "%s<h1>File system benchmark</h1>\n<p>%s, %s</p>\n<p>Points are medians, with bars for "
            "their 95%% confidence intervals. Hollow points did not converge.</p>\n",
            head, escaped, bench_text(document, "date"));
    print_plot(results, "write", out);
    print_plot(results, "read", out);
    fprintf(out, "<h2>Results</h2>\n<p>%s</p>\n<div style='overflow-x:auto'><table>\n",
            bench_legend);
    print_table_row(NULL, out);
    for (size_t i = 0; i < json_array_size(results); i++)
        print_table_row(json_array_get(results, i), out);
    fputs("</table></div>\n</html>\n", out);
}
