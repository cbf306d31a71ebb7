/* shapes.h - measures selections, chunks and types. An invalid id gives zeros, and an error in
 * HDF5: unless it is known to be valid, call these between hdf5_quiet_begin and hdf5_quiet_end. */
#pragma once
#include "intercept/hdf5/library.h"

struct selection {
    int64_t elements;
    /* For FIELD_SHAPE: the elements along each dimension, or their total if that is irregular. */
    int64_t shape;
};

struct selection selection_of(const struct hdf5 *hdf5, hid_t space);
/* The same, and closes `space`. */
struct selection selection_of_new(const struct hdf5 *hdf5, hid_t space);
/* For FIELD_SHAPE: the whole of `space`, whatever is selected in it. */
int64_t extent_shape(const struct hdf5 *hdf5, hid_t space);
/* For FIELD_CHUNK, from a dataset's creation properties; 0 if it is not chunked. */
int64_t chunk_shape(const struct hdf5 *hdf5, hid_t properties);
/* Closes `type`. */
int64_t size_of_new_type(const struct hdf5 *hdf5, hid_t type);
