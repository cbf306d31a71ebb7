#include "intercept/hdf5/shapes.h"

enum { H5S_SEL_HYPERSLABS = 2, H5S_SEL_ALL = 3, H5D_CHUNKED = 2 };

static int64_t define_shape(const hsize_t *sizes, int rank)
{
    return rank > 0 ? sonde_rec_define(DEF_NUMBERS, (const int64_t *)sizes, rank, NULL, 0) : 0;
}

int64_t extent_shape(const struct hdf5 *hdf5, hid_t space)
{
    hsize_t sizes[H5S_MAX_RANK];

    return define_shape(sizes, hdf5->H5Sget_simple_extent_dims(space, sizes, NULL));
}

static int64_t hyperslab_shape(const struct hdf5 *hdf5, hid_t space)
{
    hsize_t counts[H5S_MAX_RANK], blocks[H5S_MAX_RANK];
    int rank = hdf5->H5Sget_simple_extent_dims(space, NULL, NULL);

    if (hdf5->H5Sget_regular_hyperslab(space, NULL, NULL, counts, blocks) < 0)
        return 0;
    for (int i = 0; i < rank; i++)
        counts[i] *= blocks[i];
    return define_shape(counts, rank);
}

struct selection selection_of(const struct hdf5 *hdf5, hid_t space)
{
    int64_t elements = hdf5->H5Sget_select_npoints(space);

    if (elements < 0)
        return (struct selection){0};
    int type = hdf5->H5Sget_select_type(space);
    if (type == H5S_SEL_ALL)
        return (struct selection){elements, extent_shape(hdf5, space)};
    if (type == H5S_SEL_HYPERSLABS && hdf5->H5Sis_regular_hyperslab(space) > 0)
        return (struct selection){elements, hyperslab_shape(hdf5, space)};
    return (struct selection){elements, define_shape(&(hsize_t){elements}, 1)};
}

struct selection selection_of_new(const struct hdf5 *hdf5, hid_t space)
{
    if (space < 0)
        return (struct selection){0};
    struct selection selection = selection_of(hdf5, space);
    hdf5->H5Sclose(space);
    return selection;
}

int64_t chunk_shape(const struct hdf5 *hdf5, hid_t properties)
{
    hsize_t sizes[H5S_MAX_RANK];

    if (properties == H5P_DEFAULT || hdf5->H5Pget_layout(properties) != H5D_CHUNKED)
        return 0;
    return define_shape(sizes, hdf5->H5Pget_chunk(properties, H5S_MAX_RANK, sizes));
}

int64_t size_of_new_type(const struct hdf5 *hdf5, hid_t type)
{
    if (type < 0)
        return 0;
    int64_t size = hdf5->H5Tget_size(type);
    hdf5->H5Tclose(type);
    return size;
}
