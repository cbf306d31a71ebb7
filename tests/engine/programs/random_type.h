/* random_type.h - draws nested datatypes, and learns their bytes' places from MPI_Pack. */
#pragma once
#include "check.h"

enum { MOST_BLOCKS = 6, LARGEST_EXTENT = 6000 };

static uint64_t random_state;

static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

/* From `low` to `high`, both included. */
static int draw(int low, int high)
{
    return low + (int)(mix(random_state += 0x9E3779B97F4A7C15) % (high - low + 1));
}

#define PICK(...) ((int[]){__VA_ARGS__}[draw(0, sizeof((int[]){__VA_ARGS__}) / sizeof(int) - 1)])

struct style {
    bool ordered; /* tends to rising, separate pieces, as a view needs */
    bool tame;    /* without what the libraries' own MPI-IO gets wrong */
};

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint low, extent;

    MPI_Type_get_extent(type, &low, &extent);
    return extent;
}

static int size_of(MPI_Datatype type)
{
    int size;

    MPI_Type_size(type, &size);
    return size;
}

struct blocks {
    int count, lengths[MOST_BLOCKS], starts[MOST_BLOCKS];
    MPI_Aint addresses[MOST_BLOCKS];
};

static struct blocks random_blocks(struct style style, MPI_Aint extent, bool same_length)
{
    struct blocks blocks = {.count = draw(1, MOST_BLOCKS)};
    int length = draw(1, 3), gap = draw(0, 2), next = style.ordered ? draw(0, 2) : draw(-4, 2);
    bool regular = draw(0, 3) == 0, backwards = !style.ordered && draw(0, 1);

    for (int n = 0; n < blocks.count; n++) {
        int i = backwards ? blocks.count - 1 - n : n;
        blocks.lengths[i] = same_length || regular ? length : draw(style.tame, 3);
        blocks.starts[i] = next;
        blocks.addresses[i] = next * extent + n;
        next += blocks.lengths[i] + (regular ? gap : draw(0, 2));
    }
    return blocks;
}

static MPI_Datatype random_subarray(MPI_Datatype old)
{
    int dimensions = draw(1, 3), sizes[3], lengths[3], starts[3];
    MPI_Datatype type;

    for (int d = 0; d < dimensions; d++) {
        sizes[d] = draw(1, 6);
        lengths[d] = draw(1, sizes[d]);
        starts[d] = draw(0, sizes[d] - lengths[d]);
    }
    MPI_Type_create_subarray(dimensions, sizes, lengths, starts,
                             PICK(MPI_ORDER_C, MPI_ORDER_FORTRAN), old, &type);
    return type;
}

static MPI_Datatype random_darray(MPI_Datatype old)
{
    int dimensions = draw(1, 3), processes = 1, sizes[3], kinds[3], arguments[3], grid[3];
    MPI_Datatype type;

    for (int d = 0; d < dimensions; d++) {
        sizes[d] = draw(1, 11);
        kinds[d] = PICK(MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE);
        grid[d] = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : draw(1, 3);
        int least = kinds[d] == MPI_DISTRIBUTE_BLOCK ? (sizes[d] + grid[d] - 1) / grid[d] : 1;
        arguments[d] = kinds[d] == MPI_DISTRIBUTE_NONE || draw(0, 1) ? MPI_DISTRIBUTE_DFLT_DARG
                                                                     : least + draw(0, 2);
        processes *= grid[d];
    }
    MPI_Type_create_darray(processes, draw(0, processes - 1), dimensions, sizes, kinds, arguments,
                           grid, PICK(MPI_ORDER_C, MPI_ORDER_FORTRAN), old, &type);
    return type;
}

static MPI_Datatype random_basic_type(struct style style)
{
    MPI_Datatype basic[] = {MPI_BYTE,   MPI_SHORT,     MPI_INT,
                            MPI_DOUBLE, MPI_SHORT_INT, MPI_DOUBLE_INT};
    MPI_Datatype type;

    MPI_Type_dup(basic[draw(0, style.tame ? 3 : 5)], &type);
    return type;
}

static MPI_Datatype random_type(struct style style, int depth);

static MPI_Datatype random_struct(struct style style, int depth)
{
    int count = draw(1, 3), lengths[3];
    MPI_Aint addresses[3], next = draw(0, 8);
    MPI_Datatype members[3], type;

    for (int i = 0; i < count; i++) {
        members[i] = random_type(style, depth - 1);
        lengths[i] = draw(style.tame, 2);
        addresses[i] = next;
        next += lengths[i] * extent_of(members[i]) + draw(0, 8);
    }
    MPI_Type_create_struct(count, lengths, addresses, members, &type);
    for (int i = 0; i < count; i++)
        MPI_Type_free(&members[i]);
    return type;
}

#if MPI_VERSION >= 4
/* The large-count constructors keep their arguments in other arrays. */
static MPI_Datatype random_large_count_type(MPI_Datatype old)
{
    MPI_Count extent = extent_of(old), lengths[] = {draw(1, 2), draw(1, 2)}, starts[] = {1, 4};
    MPI_Count addresses[] = {extent, 4 * extent + 1}, sizes[] = {4, 7};
    int cyclic[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC}, two[] = {2, 2};
    MPI_Datatype type;

    switch (draw(0, 6)) {
    case 0:
        MPI_Type_vector_c(3, lengths[0], 3, old, &type);
        return type;
    case 1:
        MPI_Type_create_hvector_c(3, lengths[0], addresses[1], old, &type);
        return type;
    case 2:
        MPI_Type_indexed_c(2, lengths, starts, old, &type);
        return type;
    case 3:
        MPI_Type_create_hindexed_block_c(2, lengths[0], addresses, old, &type);
        return type;
    case 4:
        MPI_Type_create_struct_c(2, lengths, addresses, (MPI_Datatype[]){old, old}, &type);
        return type;
    case 5:
        MPI_Type_create_subarray_c(2, sizes, lengths, starts, MPI_ORDER_C, old, &type);
        return type;
    default:
        MPI_Type_create_darray_c(4, draw(0, 3), 2, sizes, cyclic, two, two, MPI_ORDER_C, old,
                                 &type);
        return type;
    }
}
#else
#define random_large_count_type random_subarray
#endif

static MPI_Datatype random_wrapper(struct style style, MPI_Datatype old)
{
    MPI_Aint extent = extent_of(old), low;
    int kind = draw(0, style.tame ? 8 : 10), length = draw(1, 3), count = PICK(1, 2, 3, 5, 70);
    int stride = (length + draw(0, 2)) * (style.ordered || draw(0, 2) ? 1 : -2);
    struct blocks b = random_blocks(style, extent, kind == 5 || kind == 6);
    MPI_Datatype type;

    switch (kind) {
    case 0:
        MPI_Type_contiguous(draw(1, 9), old, &type);
        return type;
    case 1:
        MPI_Type_vector(count, length, stride, old, &type);
        return type;
    case 2:
        /* Open MPI takes a stride of -1 byte for "contiguous". */
        MPI_Type_create_hvector(count, length, stride * extent + draw(0, 3) * (stride > 0 ? 1 : -1),
                                old, &type);
        return type;
    case 3:
        MPI_Type_indexed(b.count, b.lengths, b.starts, old, &type);
        return type;
    case 4:
        MPI_Type_create_hindexed(b.count, b.lengths, b.addresses, old, &type);
        return type;
    case 5:
        MPI_Type_create_indexed_block(b.count, b.lengths[0], b.starts, old, &type);
        return type;
    case 6:
        MPI_Type_create_hindexed_block(b.count, b.lengths[0], b.addresses, old, &type);
        return type;
    case 7:
        return random_subarray(old);
    case 8:
        MPI_Type_get_extent(old, &low, &extent);
        MPI_Type_create_resized(old, low - (style.tame ? 0 : draw(0, 2)),
                                extent + PICK(0, 1, 4, 8, 24, 900), &type);
        return type;
    case 9:
        return random_darray(old);
    default:
        return random_large_count_type(old);
    }
}

static MPI_Datatype random_type(struct style style, int depth)
{
    if (depth == 0)
        return random_basic_type(style);
    if (draw(0, 7) == 0)
        return random_struct(style, depth);

    MPI_Datatype old = random_type(style, depth - 1);
    if (size_of(old) == 0 || extent_of(old) <= 0 || extent_of(old) > LARGEST_EXTENT)
        return old;
    MPI_Datatype type = random_wrapper(style, old);
    MPI_Type_free(&old);
    return type;
}

/* A type as the reference model sees it: the offset of each of its bytes. */
struct type_map {
    MPI_Datatype type;
    int size;
    MPI_Aint extent, low, high;
    int64_t *offsets;
};

static int64_t offset_in(const struct type_map *map, int64_t position)
{
    return position / map->size * map->extent + map->offsets[position % map->size];
}

/* Packs memory whose bytes spell their own offsets, one digit at a time. */
static struct type_map map_of(MPI_Datatype type)
{
    struct type_map map = {type, size_of(type), extent_of(type), INT32_MAX, INT32_MIN, NULL};
    MPI_Aint low, span;

    MPI_Type_commit(&map.type);
    MPI_Type_get_true_extent(type, &low, &span);
    map.offsets = calloc(map.size + 1, sizeof *map.offsets);
    unsigned char *memory = malloc(span + 1), *packed = malloc(map.size + 1);
    for (int shift = 0; map.size > 0 && span >> shift > 0; shift += 8) {
        for (MPI_Aint i = 0; i < span; i++)
            memory[i] = i >> shift;
        MPI_Pack(memory - low, 1, type, packed, map.size, &(int){0}, MPI_COMM_SELF);
        for (int i = 0; i < map.size; i++)
            map.offsets[i] |= (int64_t)packed[i] << shift;
    }
    for (int i = 0; i < map.size; i++) {
        map.offsets[i] += low;
        map.low = map.offsets[i] < map.low ? map.offsets[i] : map.low;
        map.high = map.offsets[i] >= map.high ? map.offsets[i] + 1 : map.high;
    }
    free(memory);
    free(packed);
    return map;
}

static void map_free(struct type_map *map)
{
    MPI_Type_free(&map->type);
    free(map->offsets);
}

/* No byte occurs twice, however often the type is repeated; for a view, the offsets also rise. */
static bool is_usable(const struct type_map *map, bool ordered)
{
    if (map->size == 0 || map->extent < map->high - map->low || (ordered && map->low < 0))
        return false;

    bool *seen = calloc(map->high - map->low, sizeof *seen), usable = true;
    for (int i = 0; i < map->size; i++) {
        usable &= !seen[map->offsets[i] - map->low];
        usable &= !ordered || i == 0 || map->offsets[i] > map->offsets[i - 1];
        seen[map->offsets[i] - map->low] = true;
    }
    free(seen);
    return usable;
}

static struct type_map random_map(struct style style)
{
    for (;;) {
        MPI_Datatype type = random_type(style, draw(0, 3));
        if (extent_of(type) > LARGEST_EXTENT) {
            MPI_Type_free(&type);
            continue;
        }
        struct type_map map = map_of(type);
        /* ROMIO misplaces data of some types that begin with a gap. */
        if (is_usable(&map, style.ordered) && (!style.tame || map.low == 0))
            return map;
        map_free(&map);
    }
}
