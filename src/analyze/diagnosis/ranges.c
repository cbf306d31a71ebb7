#include "analyze/diagnosis/ranges.h"

enum {
    BATCH = 1 << 18,
    STRIDED_PIECES_MAX = 1 << 22, /* in a whole run: one call may stand for any number */
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
};

struct ranges {
    range_visitor *visit;
    void *state;
    struct range *items, *spare;
    size_t count, capacity;
    size_t *latest; /* by actor: where its last range is */
    int64_t strided_pieces;
    bool skipped;
};

struct ranges *ranges_new(const struct ledger *ledger, range_visitor *visit, void *state)
{
    struct ranges *ranges = g_new(struct ranges, 1);

    *ranges = (struct ranges){.visit = visit, .state = state};
    ranges->latest = g_new0(size_t, ledger->actor_count);
    return ranges;
}

void ranges_free(struct ranges *ranges)
{
    g_free(ranges->items);
    g_free(ranges->spare);
    g_free(ranges->latest);
    g_free(ranges);
}

bool ranges_wanted(const struct call *call, const struct operation *operation)
{
    enum layer layer = call->kind->layer;

    return operation && call->ending == CALL_RETURNED &&
           (layer == LAYER_MPI_IO ||
            ((layer == LAYER_POSIX || layer == LAYER_STDIO) && !operation->through_mpi_io &&
             operation->activity->kind->layer != LAYER_MPI_IO));
}

static void append(struct ranges *ranges, uint32_t actor, struct range range)
{
    size_t *latest = &ranges->latest[actor];
    struct range *last = *latest < ranges->count ? &ranges->items[*latest] : NULL;

    if (last && last->end == range.start && last->owner == range.owner &&
        last->file == range.file) {
        last->end = range.end;
        return;
    }
    if (ranges->count == ranges->capacity) {
        ranges->capacity = MAX(1024, 2 * ranges->capacity);
        ranges->items = g_renew(struct range, ranges->items, ranges->capacity);
        ranges->spare = g_renew(struct range, ranges->spare, ranges->capacity);
    }
    *latest = ranges->count;
    ranges->items[ranges->count++] = range;
}

struct strided {
    struct ranges *ranges;
    uint32_t actor;
    struct range range;
};

static bool append_run(const struct byte_run *run, void *data)
{
    struct strided *strided = data;
    struct ranges *ranges = strided->ranges;

    if (ranges->count + run->count > 2 * BATCH ||
        (ranges->strided_pieces += run->count) > STRIDED_PIECES_MAX) {
        ranges->skipped = true;
        return false;
    }
    for (int64_t i = 0; i < run->count; i++) {
        strided->range.start = run->offset + i * run->stride;
        strided->range.end = strided->range.start + run->length;
        if (strided->range.start >= 0)
            append(ranges, strided->actor, strided->range);
    }
    return true;
}

void ranges_add(struct ranges *ranges, struct extents *extents, const struct call *call,
                const struct operation *operation, uint32_t owner)
{
    struct range range = {.file = operation->file->path->index, .owner = owner};
    uint32_t actor = operation->cell->actor;
    struct access_bounds bounds;

    if (call->kind->layer != LAYER_MPI_IO) {
        range.start = call_value(call, FIELD_OFFSET, -1);
        range.end = (int64_t)((uint64_t)range.start + call_bytes(call));
    } else if (!extents_bounds(extents, call, &bounds) || !bounds.exact) {
        return;
    } else if (bounds.pieces == 1) {
        range.start = bounds.start;
        range.end = bounds.end;
    } else {
        extents_visit(extents, call, append_run, &(struct strided){ranges, actor, range});
    }
    if (range.start >= 0 && range.end > range.start)
        append(ranges, actor, range);
}

bool ranges_full(const struct ranges *ranges)
{
    return ranges->count >= BATCH - 1;
}

bool ranges_skipped(const struct ranges *ranges)
{
    return ranges->skipped;
}

static uint64_t key_of(const struct range *range, bool by_file)
{
    return by_file ? range->file : (uint64_t)range->start;
}

static void sort_digit(struct ranges *ranges, bool by_file, unsigned shift)
{
    uint32_t places[DIGITS] = {0}, place = 0;
    struct range *from = ranges->items, *to = ranges->spare;

    for (size_t i = 0; i < ranges->count; i++)
        places[(key_of(&from[i], by_file) >> shift) % DIGITS]++;
    for (int digit = 0; digit < DIGITS; digit++) {
        uint32_t count = places[digit];

        places[digit] = place;
        place += count;
    }
    for (size_t i = 0; i < ranges->count; i++)
        to[places[(key_of(&from[i], by_file) >> shift) % DIGITS]++] = from[i];
    ranges->items = to;
    ranges->spare = from;
}

/* A stable radix sort on the bits that vary: qsort would take ten times what a call may cost. */
static void sort_by(struct ranges *ranges, bool by_file)
{
    uint64_t varying = 0;
    bool sorted = true;

    for (size_t i = 1; i < ranges->count; i++) {
        uint64_t key = key_of(&ranges->items[i], by_file);
        uint64_t before = key_of(&ranges->items[i - 1], by_file);

        varying |= key ^ before;
        sorted &= key >= before;
    }
    while (varying && !sorted) {
        unsigned shift = __builtin_ctzll(varying);

        sort_digit(ranges, by_file, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
}

void ranges_flush(struct ranges *ranges)
{
    sort_by(ranges, false);
    sort_by(ranges, true);
    for (size_t first = 0, last; first < ranges->count; first = last) {
        for (last = first;
             last < ranges->count && ranges->items[last].file == ranges->items[first].file;)
            last++;
        ranges->visit(ranges->state, ranges->items + first, last - first);
    }
    ranges->count = 0;
}
