#include "engine/datatype/flatten.h"

#include <stddef.h>

#include "engine/datatype/contents.h"
#include "engine/support/arithmetic.h"

/* Keeps the recursion within a small thread's stack. */
enum { DEEPEST_NESTING = 1000 };

static struct layout *flatten_at(MPI_Datatype type, int depth);

int64_t extent_of(MPI_Datatype type)
{
    MPI_Count low = 0, extent = 0;

    PMPI_Type_get_extent_x(type, &low, &extent);
    return extent;
}

int64_t size_of(MPI_Datatype type)
{
    MPI_Count size = 0;

    PMPI_Type_size_x(type, &size);
    return size;
}

static struct layout *predefined(MPI_Datatype type)
{
    MPI_Count low = 0, span = 0;
    int64_t size = size_of(type);

    PMPI_Type_get_true_extent_x(type, &low, &span);
    if (span == size || size == 0)
        return layout_dense(0, size);

    /* A pair such as MPI_SHORT_INT: a value, padding, and an int. */
    struct layout *byte = layout_dense(0, 1);
    struct list_builder pair = list_begin(2);
    list_add(&pair, byte, size - (int64_t)sizeof(int), 1, 0);
    list_add(&pair, byte, sizeof(int), 1, span - (int64_t)sizeof(int));
    layout_release(byte);
    return list_end(&pair);
}

static struct layout *vector(struct contents *from, struct layout *element, int64_t extent)
{
    int64_t count = number(take_counts(from, 1), 0);
    int64_t length = number(take_counts(from, 1), 0);
    int64_t stride = from->combiner == MPI_COMBINER_VECTOR
                         ? number(take_counts(from, 1), 0) * extent
                         : number(take_addresses(from, 1), 0);

    return layout_repeat(layout_repeat(element, length, extent, 0), count, stride, 0);
}

static struct layout *indexed(struct contents *from, struct layout *element, int64_t extent)
{
    int combiner = from->combiner;
    bool one_length =
        combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_bytes = combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    int64_t count = number(take_counts(from, 1), 0);
    struct numbers lengths = take_counts(from, one_length ? 1 : count);
    struct numbers starts = in_bytes ? take_addresses(from, count) : take_counts(from, count);
    int64_t unit = in_bytes ? 1 : extent;
    struct list_builder list = list_begin(count);

    if (one_length && count > 0)
        element = layout_repeat(element, number(lengths, 0), extent, 0);
    for (int64_t i = 0; i < count; i++)
        list_add(&list, element, one_length ? 1 : number(lengths, i), extent,
                 number(starts, i) * unit);
    layout_release(element);
    return list_end(&list);
}

static struct layout *structure(struct contents *from, int depth)
{
    int64_t count = number(take_counts(from, 1), 0);
    struct numbers lengths = take_counts(from, count), starts = take_addresses(from, count);
    struct list_builder list = list_begin(count);
    struct layout *member = NULL;
    int64_t extent = 0;

    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || from->types[i] != from->types[i - 1]) {
            layout_release(member);
            member = flatten_at(from->types[i], depth + 1);
            extent = extent_of(from->types[i]);
        }
        list_add(&list, member, number(lengths, i), extent, number(starts, i));
    }
    layout_release(member);
    return list_end(&list);
}

/* The dimension that varies `nth` fastest. */
static int64_t dimension(int64_t nth, int64_t dimensions, int64_t order)
{
    return order == MPI_ORDER_C ? dimensions - 1 - nth : nth;
}

static struct layout *subarray(struct contents *from, struct layout *element, int64_t stride)
{
    int64_t dimensions = number(take_ints(from, 1), 0);
    struct numbers sizes = take_counts(from, dimensions);
    struct numbers lengths = take_counts(from, dimensions);
    struct numbers starts = take_counts(from, dimensions);
    int64_t order = number(take_ints(from, 1), 0);

    for (int64_t nth = 0; nth < dimensions; nth++) {
        int64_t d = dimension(nth, dimensions, order);
        element = layout_repeat(element, number(lengths, d), stride, number(starts, d) * stride);
        stride *= number(sizes, d);
    }
    return element;
}

/* One dimension of a distributed array, whose blocks are dealt to the processes in turn. */
struct dealing {
    int64_t size, block, processes, coordinate;
};

static int64_t block_length(int64_t distribution, int64_t argument, const struct dealing *deal)
{
    if (distribution == MPI_DISTRIBUTE_NONE)
        return deal->size;
    if (argument != MPI_DISTRIBUTE_DFLT_DARG)
        return argument;
    return distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(deal->size, deal->processes);
}

static struct layout *dealt(struct layout *element, int64_t stride, const struct dealing *deal)
{
    int64_t first = deal->coordinate * deal->block, cycle = deal->processes * deal->block;
    int64_t left = larger(deal->size - first, 0);
    int64_t whole = left < deal->block || left == 0 ? 0 : (left - deal->block) / cycle + 1;
    struct layout *block = layout_repeat(layout_retain(element), deal->block, stride, 0);
    struct list_builder list = list_begin(2);

    list_add(&list, block, whole, cycle * stride, first * stride);
    list_add(&list, element, larger(left - whole * cycle, 0), stride,
             (first + whole * cycle) * stride);
    layout_release(block);
    layout_release(element);
    return list_end(&list);
}

static struct layout *darray(struct contents *from, struct layout *element, int64_t stride)
{
    struct numbers head = take_ints(from, 3);
    int64_t rank = number(head, 1), dimensions = number(head, 2);
    struct numbers sizes = take_counts(from, dimensions);
    struct numbers distributions = take_ints(from, dimensions);
    struct numbers arguments = take_ints(from, dimensions);
    struct numbers grid = take_ints(from, dimensions);
    int64_t order = number(take_ints(from, 1), 0);

    for (int64_t nth = 0; nth < dimensions; nth++) {
        int64_t d = dimension(nth, dimensions, order), row = rank;

        /* The grid of processes is row-major whatever the array's order. */
        for (int64_t later = d + 1; later < dimensions; later++)
            row /= number(grid, later);
        struct dealing deal = {.size = number(sizes, d),
                               .processes = number(grid, d),
                               .coordinate = row % number(grid, d)};
        deal.block = block_length(number(distributions, d), number(arguments, d), &deal);
        element = dealt(element, stride, &deal);
        stride *= deal.size;
    }
    return element;
}

static struct layout *derived(struct contents *from, int depth)
{
    if (from->combiner == MPI_COMBINER_STRUCT)
        return structure(from, depth);
    if (from->type_count != 1)
        return NULL;

    struct layout *element = flatten_at(from->types[0], depth + 1);
    int64_t extent = extent_of(from->types[0]);
    switch (from->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return element;
    case MPI_COMBINER_CONTIGUOUS:
        return layout_repeat(element, number(take_counts(from, 1), 0), extent, 0);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return vector(from, element, extent);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
        return indexed(from, element, extent);
    case MPI_COMBINER_SUBARRAY:
        return subarray(from, element, extent);
    case MPI_COMBINER_DARRAY:
        return darray(from, element, extent);
    default:
        layout_release(element);
        return NULL;
    }
}

static struct layout *flatten_at(MPI_Datatype type, int depth)
{
    struct contents contents;

    if (is_predefined(type))
        return predefined(type);
    if (size_of(type) == 0)
        return layout_dense(0, 0);
    if (depth > DEEPEST_NESTING || !contents_get(type, &contents))
        return NULL;
    struct layout *layout = derived(&contents, depth);
    contents_free(&contents);
    return layout;
}

struct layout *flatten(MPI_Datatype type)
{
    struct layout *layout = flatten_at(type, 0);

    /* A type that the library reads differently is refused, not guessed at. */
    if (layout && layout->size != size_of(type)) {
        layout_release(layout);
        return NULL;
    }
    return layout;
}
