#include "read/flatten.h"

#include "read/datatype.h"

/* Bounds the time and memory that any tree can take. */
enum { STEPS_MAX = 8 * FLAT_RUNS_MAX };

struct flattener {
    const struct process *process;
    int64_t steps;
    bool failed;
};

/* Runs that belong together, and the distance from one such item to the next. */
struct item {
    GArray *runs;
    int64_t extent;
};

/* base + count * step. The numbers come from a file, so they may overflow. */
static int64_t advance(struct flattener *state, int64_t base, int64_t count, int64_t step)
{
    int64_t result;

    if (__builtin_mul_overflow(count, step, &result) ||
        __builtin_add_overflow(base, result, &result)) {
        state->failed = true;
        return 0;
    }
    return result;
}

static bool take_step(struct flattener *state)
{
    if (++state->steps > STEPS_MAX)
        state->failed = true;
    return !state->failed;
}

static GArray *runs_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct byte_run));
}

/* Joins a single piece to the run before it, if it touches that or continues its pattern. */
static bool extend(struct flattener *state, struct byte_run *last, struct byte_run piece)
{
    int64_t distance = advance(state, piece.offset, -1, last->offset);

    if (last->count == 1 && distance == last->length) {
        last->stride = last->length = advance(state, last->length, 1, piece.length);
        return true;
    }
    if (piece.length != last->length ||
        (last->count > 1 && distance != advance(state, 0, last->count, last->stride)))
        return false;
    if (last->count == 1)
        last->stride = distance;
    last->count = advance(state, last->count, 1, 1);
    return true;
}

static void append(struct flattener *state, GArray *runs, struct byte_run run)
{
    if (!take_step(state) || run.length <= 0 || run.count <= 0)
        return;
    if (run.count == 1 || run.stride == run.length) {
        run.stride = run.length = advance(state, 0, run.count, run.length);
        run.count = 1;
        if (runs->len && extend(state, &g_array_index(runs, struct byte_run, runs->len - 1), run))
            return;
    }
    g_array_append_val(runs, run);
    if (runs->len > FLAT_RUNS_MAX)
        state->failed = true;
}

/* Appends `count` items in a row, the first at `origin`. */
static void repeat(struct flattener *state, GArray *runs, struct item item, int64_t origin,
                   int64_t count)
{
    const struct byte_run *parts = (const struct byte_run *)item.runs->data;

    if (item.runs->len == 0)
        return;
    if (item.runs->len == 1 &&
        (parts->count == 1 || advance(state, 0, parts->count, parts->stride) == item.extent)) {
        append(state, runs,
               (struct byte_run){advance(state, origin, 1, parts->offset), parts->length,
                                 advance(state, 0, count, parts->count),
                                 parts->count == 1 ? item.extent : parts->stride});
        return;
    }
    for (int64_t i = 0; i < count && !state->failed; i++) {
        for (guint k = 0; k < item.runs->len; k++) {
            struct byte_run run = parts[k];

            run.offset = advance(state, advance(state, origin, i, item.extent), 1, run.offset);
            append(state, runs, run);
        }
    }
}

/* Appends `count` blocks of `length` items, `stride` bytes apart. */
static void repeat_blocks(struct flattener *state, GArray *runs, struct item item, int64_t origin,
                          int64_t count, int64_t length, int64_t stride)
{
    g_autoptr(GArray) block = runs_new();

    if (count > 0)
        repeat(state, block, item, 0, length);
    repeat(state, runs, (struct item){block, stride}, origin, count);
}

/* The indices that a rank has along one dimension of `size`: blocks of `length`, the first at
 * `start`, `period` apart, or just one if that is 0. */
struct dimension {
    int64_t size, start, length, period;
};

static struct dimension subarray_dimension(const int64_t *arguments, int64_t index)
{
    int64_t n = arguments[0];
    const int64_t *sizes = arguments + 1;

    return (struct dimension){sizes[index], sizes[2 * n + index], sizes[n + index], 0};
}

static struct dimension darray_dimension(struct flattener *state, const int64_t *arguments,
                                         int64_t index)
{
    int64_t rank = arguments[1], n = arguments[2];
    const int64_t *sizes = arguments + 3, *distributions = sizes + n, *blocks = sizes + 2 * n;
    const int64_t *grid = sizes + 3 * n;
    int64_t size = MAX(sizes[index], 1), ranks = MAX(grid[index], 1), length = blocks[index];

    if (distributions[index] == DISTRIBUTION_NONE)
        return (struct dimension){size, 0, size, 0};
    /* The grid of ranks is in C order, whatever the array's. */
    for (int64_t later = index + 1; later < n && take_step(state); later++)
        rank /= MAX(grid[later], 1);
    if (length == DISTRIBUTION_DEFAULT_BLOCK)
        length = distributions[index] == DISTRIBUTION_BLOCK ? (size - 1) / ranks + 1 : 1;
    return (struct dimension){size, advance(state, 0, rank % ranks, length), length,
                              advance(state, 0, ranks, length)};
}

/* The last block may be cut off by the end of the dimension. */
static void select_indices(struct flattener *state, GArray *runs, struct item item,
                           struct dimension along)
{
    if (along.start < 0 || along.length <= 0 || along.start >= along.size)
        return;
    int64_t whole = along.period > 0 ? (along.size - along.start - 1) / along.period : 0;
    int64_t last = along.start + whole * along.period;

    repeat_blocks(state, runs, item, advance(state, 0, along.start, item.extent), whole,
                  along.length, advance(state, 0, along.period, item.extent));
    repeat(state, runs, item, advance(state, 0, last, item.extent),
           MIN(along.length, along.size - last));
}

static void flatten_array(struct flattener *state, GArray *runs, const struct datatype *type,
                          struct item element)
{
    bool distributed = type->constructor == CONSTRUCTOR_DARRAY;
    bool c_order = type->arguments[type->argument_count - 1] == ARRAY_ORDER_C;
    int64_t n = type->arguments[distributed ? 2 : 0];
    struct item slice = {g_array_ref(element.runs), element.extent};

    for (int64_t step = 0; step < n && !state->failed; step++) {
        int64_t index = c_order ? n - 1 - step : step;
        struct dimension along = distributed ? darray_dimension(state, type->arguments, index)
                                             : subarray_dimension(type->arguments, index);
        GArray *selected = runs_new();

        select_indices(state, selected, slice, along);
        g_array_unref(slice.runs);
        slice = (struct item){selected, advance(state, 0, along.size, slice.extent)};
    }
    repeat(state, runs, slice, 0, 1);
    g_array_unref(slice.runs);
}

static struct item flatten(struct flattener *state, int64_t id, int depth);

/* The indexed types and struct. */
static void flatten_listed(struct flattener *state, GArray *runs, const struct datatype *type,
                           int depth)
{
    enum constructor constructor = type->constructor;
    bool one_length =
        constructor == CONSTRUCTOR_INDEXED_BLOCK || constructor == CONSTRUCTOR_HINDEXED_BLOCK;
    bool in_items = constructor == CONSTRUCTOR_INDEXED || constructor == CONSTRUCTOR_INDEXED_BLOCK;
    int64_t n = type->arguments[0];
    const int64_t *lengths = type->arguments + 1, *displacements = lengths + (one_length ? 1 : n);
    struct item child = {0};

    for (int64_t i = 0; i < n && take_step(state); i++) {
        if (i == 0 || (i < type->child_count && type->children[i] != type->children[i - 1])) {
            g_clear_pointer(&child.runs, g_array_unref);
            child = flatten(state, type->children[i], depth + 1);
        }
        repeat(state, runs, child, advance(state, 0, displacements[i], in_items ? child.extent : 1),
               lengths[one_length ? 0 : i]);
    }
    g_clear_pointer(&child.runs, g_array_unref);
}

static void flatten_regular(struct flattener *state, GArray *runs, const struct datatype *type,
                            int depth)
{
    const int64_t *arguments = type->arguments;
    struct item child = flatten(state, type->children[0], depth + 1);

    if (type->constructor == CONSTRUCTOR_CONTIGUOUS)
        repeat(state, runs, child, 0, arguments[0]);
    else if (type->constructor == CONSTRUCTOR_VECTOR)
        repeat_blocks(state, runs, child, 0, arguments[0], arguments[1],
                      advance(state, 0, arguments[2], child.extent));
    else if (type->constructor == CONSTRUCTOR_HVECTOR)
        repeat_blocks(state, runs, child, 0, arguments[0], arguments[1], arguments[2]);
    else if (type->constructor == CONSTRUCTOR_SUBARRAY || type->constructor == CONSTRUCTOR_DARRAY)
        flatten_array(state, runs, type, child);
    else
        repeat(state, runs, child, 0, 1);
    g_array_unref(child.runs);
}

/* The only predefined types with a gap are pairs that end in an int. */
static void flatten_named(struct flattener *state, GArray *runs, const struct datatype *type)
{
    const int64_t tail = sizeof(int32_t);

    append(state, runs, (struct byte_run){0, type->size - tail, 1, 0});
    append(state, runs, (struct byte_run){advance(state, type->true_extent, -1, tail), tail, 1, 0});
}

static struct item flatten(struct flattener *state, int64_t id, int depth)
{
    struct item item = {runs_new(), 0};
    struct datatype type;

    if (!take_step(state) || depth > DATATYPE_DEPTH_MAX ||
        !datatype_read(state->process, id, &type) || (type.cut && type.size > 0)) {
        state->failed = true;
        return item;
    }
    item.extent = type.extent;
    if (type.size == 0)
        return item;

    switch (type.constructor) {
    case CONSTRUCTOR_NAMED:
        if (type.true_extent > type.size)
            flatten_named(state, item.runs, &type);
        else
            append(state, item.runs, (struct byte_run){0, type.size, 1, 0});
        break;
    case CONSTRUCTOR_INDEXED:
    case CONSTRUCTOR_HINDEXED:
    case CONSTRUCTOR_INDEXED_BLOCK:
    case CONSTRUCTOR_HINDEXED_BLOCK:
    case CONSTRUCTOR_STRUCT:
        flatten_listed(state, item.runs, &type, depth);
        break;
    default:
        flatten_regular(state, item.runs, &type, depth);
    }
    return item;
}

GArray *datatype_flatten(const struct process *process, int64_t id)
{
    struct flattener state = {.process = process};
    GArray *runs = flatten(&state, id, 0).runs;
    struct datatype type;
    int64_t size = 0;

    for (guint i = 0; i < runs->len; i++) {
        const struct byte_run *run = &g_array_index(runs, struct byte_run, i);

        size = advance(&state, size, run->count, run->length);
    }
    if (state.failed || !datatype_read(process, id, &type) || size != type.size)
        g_clear_pointer(&runs, g_array_unref);
    return runs;
}
