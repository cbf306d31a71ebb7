/* sketch.h - one process's spans at a resolution, encoded.
 *
 * Time is cut into bins of 2^shift nanoseconds, so the bins of all resolutions nest. In each row,
 * the short calls that start in one bin become one span; long and unfinished calls stay as they
 * are. A sketch's size therefore follows its number of bins, and it can be made from finer ones.
 *
 * The encoding: shift and number of rows; for each row its number, its size in bytes, and spans.
 * A span is: label << 2 | unfinished << 1 | merged; then for a call the signed time from the last
 * span's end and its length; for merged calls the signed number of bins from there, their count,
 * and their time in per cent of a bin. */
#pragma once
#include "view/timeline/span.h"
#include "view/window.h"

/* For one thread, and for one sketch after another. */
struct sketch *sketch_new(void);
void sketch_free(struct sketch *sketch);

void sketch_begin(struct sketch *sketch, unsigned shift);
/* The spans of each row must come in order of start. */
void sketch_add(struct sketch *sketch, const struct span *span);
/* Adds those spans of a finer sketch that the window wants; all if it is NULL. */
void sketch_add_encoded(struct sketch *sketch, const GString *encoded, const struct window *window);
void sketch_end(struct sketch *sketch, GString *out);

static inline bool window_has_row(const struct window *window, unsigned row)
{
    return (window->layers & LAYER_BIT(row_layer(row))) && (window->inner || !(row & ROW_INNER));
}
