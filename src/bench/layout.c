#include "bench/layout.h"

static int64_t calls_per_request(const struct layout *layout)
{
    return (layout->request_bytes - 1) / layout->call_bytes + 1;
}

struct layout layout_make(const struct measurement *row, const struct settings *settings, int rank)
{
    bool shared = measurement_shares_file(row);
    struct layout layout = {
        .piece_bytes = row->bytes * row->requests,
        .stream_bytes = row->bytes * row->requests,
        .lanes = shared ? row->ranks : 1,
        .lane = shared ? rank : 0,
        .request_bytes = row->bytes,
        .call_bytes = MIN(row->bytes, settings->buffer_bytes),
    };

    layout.calls = row->requests * calls_per_request(&layout);
    if (measurement_is(row, AXIS_PATTERN, PATTERN_STRIDED))
        layout.piece_bytes = row->bytes;
    if (measurement_is(row, AXIS_PATTERN, PATTERN_NONCONTIGUOUS)) {
        layout.piece_bytes = settings->piece_bytes;
        layout.lanes = MAX(row->ranks, 2); /* a rank that is alone still leaves holes */
    }
    return layout;
}

struct extent layout_call(const struct layout *layout, int64_t index)
{
    int64_t request = index / calls_per_request(layout);
    int64_t done = index % calls_per_request(layout) * layout->call_bytes;

    return (struct extent){request * layout->request_bytes + done,
                           MIN(layout->call_bytes, layout->request_bytes - done)};
}

struct extent layout_place(const struct layout *layout, struct extent part)
{
    int64_t piece = part.start / layout->piece_bytes, within = part.start % layout->piece_bytes;

    return (struct extent){(piece * layout->lanes + layout->lane) * layout->piece_bytes + within,
                           MIN(part.bytes, layout->piece_bytes - within)};
}

int64_t layout_file_bytes(const struct layout *layout, int ranks)
{
    struct layout last = *layout;

    last.lane = MIN(ranks, layout->lanes) - 1;
    return layout_place(&last, (struct extent){layout->stream_bytes - 1, 1}).start + 1;
}
