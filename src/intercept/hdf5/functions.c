/* functions.c - the HDF5 functions that are recorded, a row each: those that can touch a file.
 *
 * A signature has a letter for each argument, up to the last that matters:
 *   f  file name         l  the object, or the location that n is relative to
 *   F  access flags      n  name of an object        a  name of an attribute
 *   s  file dataspace    m  memory dataspace         o  the object that gets a link
 *   c  creation list     x  transfer list            #  number of datasets
 *   p  chunk position    b  bytes in the chunk       d  buffer for the chunk
 *   -  anything else */
#include "intercept/hdf5/call.h"

#define FORM(name, async, family, op, signature, ...)                                              \
    static struct hdf5_row row_##name = {                                                          \
        &hdf5_##family, signature, __COUNTER__, async, {#name, LAYER_HDF5, OP_##op, __VA_ARGS__}}; \
    WORD_WRAPPER(name, hdf5_intercept, &row_##name)
#define ROW(name, ...) FORM(name, false, __VA_ARGS__)
#define ASYNC(name, ...) FORM(name, true, __VA_ARGS__)
#define BOTH(name, ...) ROW(name, __VA_ARGS__) ASYNC(name##_async, __VA_ARGS__)

/* clang-format off */
#define WHERE FIELD_PATH, FIELD_OBJECT
#define OUTCOME FIELD_COLLECTIVE_USED, FIELD_CAUSE, FIELD_ERROR
#define BARE .leave = {FIELD_ERROR}
#define WHOLE_FILE .enter = {FIELD_PATH}, BARE
#define NEW_FILE .enter = {FIELD_PATH, FIELD_MODE}, BARE
#define OBJECT .enter = {WHERE}, BARE
#define OPENED .enter = {WHERE}, .leave = {WHERE, FIELD_ERROR}
#define NEW_DATASET .enter = {WHERE, FIELD_SHAPE, FIELD_CHUNK}, .leave = {WHERE, FIELD_ERROR}
#define DATA .enter = {WHERE, FIELD_SHAPE, FIELD_CHUNK, FIELD_ASKED, FIELD_COLLECTIVE_ASKED}, \
             .leave = {FIELD_BYTES, OUTCOME}
#define MANY .enter = {FIELD_PATH, FIELD_COUNT, FIELD_COLLECTIVE_ASKED}, .leave = {OUTCOME}
#define CHUNK .enter = {WHERE, FIELD_CHUNK, FIELD_ASKED}, \
              .leave = {FIELD_ASKED, FIELD_BYTES, FIELD_ERROR}
#define ATTRIBUTE TRAIT_ATTRIBUTE, OBJECT
#define OPENED_ATTRIBUTE TRAIT_ATTRIBUTE, OPENED
#define ATTRIBUTE_DATA TRAIT_ATTRIBUTE, .enter = {WHERE, FIELD_SHAPE, FIELD_ASKED}, \
                       .leave = {FIELD_BYTES, FIELD_ERROR}

BOTH(H5Fcreate,            file_create,        OPEN,     "fF",     NEW_FILE)
BOTH(H5Fopen,              file_open,          OPEN,     "fF",     NEW_FILE)
BOTH(H5Freopen,            open,               OPEN,     "l",      WHOLE_FILE)
BOTH(H5Fflush,             other,              SYNC,     "l",      WHOLE_FILE)
BOTH(H5Fclose,             close,              CLOSE,    "l",      WHOLE_FILE)
ROW(H5Fstart_swmr_write,   other,              SYNC,     "l",      WHOLE_FILE)
ROW(H5Fdelete,             file_other,         METADATA, "f",      WHOLE_FILE)
ROW(H5Fis_accessible,      file_other,         STAT,     "f",      WHOLE_FILE)
ROW(H5Fis_hdf5,            file_other,         STAT,     "f",      WHOLE_FILE)

ROW(H5Gcreate1,            open,               METADATA, "ln",     OPENED)
ROW(H5Gcreate2,            open,               METADATA, "ln",     OPENED)
ASYNC(H5Gcreate_async,     open,               METADATA, "ln",     OPENED)
ROW(H5Gcreate_anon,        open_nameless,      METADATA, "l",      OPENED)
ROW(H5Gopen1,              open,               OPEN,     "ln",     OPENED)
ROW(H5Gopen2,              open,               OPEN,     "ln",     OPENED)
ASYNC(H5Gopen_async,       open,               OPEN,     "ln",     OPENED)
BOTH(H5Gget_info,          other,              STAT,     "l",      OBJECT)
ROW(H5Gflush,              other,              SYNC,     "l",      OBJECT)
BOTH(H5Gclose,             close,              CLOSE,    "l",      OBJECT)

ROW(H5Dcreate1,            open,               METADATA, "ln-sc",  NEW_DATASET)
ROW(H5Dcreate2,            open,               METADATA, "ln-s-c", NEW_DATASET)
ASYNC(H5Dcreate_async,     open,               METADATA, "ln-s-c", NEW_DATASET)
ROW(H5Dcreate_anon,        anonymous,          METADATA, "l-sc",   NEW_DATASET)
ROW(H5Dopen1,              open,               OPEN,     "ln",     OPENED)
ROW(H5Dopen2,              open,               OPEN,     "ln",     OPENED)
ASYNC(H5Dopen_async,       open,               OPEN,     "ln",     OPENED)
BOTH(H5Dread,              transfer,           READ,     "l-msx",  DATA)
BOTH(H5Dwrite,             transfer,           WRITE,    "l-msx",  DATA)
BOTH(H5Dread_multi,        transfer_many,      READ,     "#l-msx", MANY)
BOTH(H5Dwrite_multi,       transfer_many,      WRITE,    "#l-msx", MANY)
ROW(H5Dread_chunk,         transfer_chunk,     READ,     "l-p-d",  CHUNK)
ROW(H5Dread_chunk1,        transfer_chunk,     READ,     "l-p-d",  CHUNK)
ROW(H5Dread_chunk2,        transfer_chunk,     READ,     "l-p-d",  CHUNK)
ROW(H5Dwrite_chunk,        transfer_chunk,     WRITE,    "l--pb",  CHUNK)
ROW(H5Dextend,             other,              METADATA, "l",      OBJECT)
BOTH(H5Dset_extent,        other,              METADATA, "l",      OBJECT)
ROW(H5Dflush,              other,              SYNC,     "l",      OBJECT)
ROW(H5Drefresh,            other,              STAT,     "l",      OBJECT)
BOTH(H5Dclose,             close,              CLOSE,    "l",      OBJECT)

ROW(H5Acreate1,            open,               METADATA, "la",     OPENED_ATTRIBUTE)
ROW(H5Acreate2,            open,               METADATA, "la",     OPENED_ATTRIBUTE)
ASYNC(H5Acreate_async,     open,               METADATA, "la",     OPENED_ATTRIBUTE)
BOTH(H5Acreate_by_name,    open,               METADATA, "lna",    OPENED_ATTRIBUTE)
BOTH(H5Aopen,              open,               OPEN,     "la",     OPENED_ATTRIBUTE)
ROW(H5Aopen_name,          open,               OPEN,     "la",     OPENED_ATTRIBUTE)
BOTH(H5Aopen_by_name,      open,               OPEN,     "lna",    OPENED_ATTRIBUTE)
ROW(H5Aopen_idx,           open_attribute,     OPEN,     "l",      OPENED_ATTRIBUTE)
BOTH(H5Aopen_by_idx,       open_attribute,     OPEN,     "ln",     OPENED_ATTRIBUTE)
BOTH(H5Aread,              transfer_attribute, READ,     "l",      ATTRIBUTE_DATA)
BOTH(H5Awrite,             transfer_attribute, WRITE,    "l",      ATTRIBUTE_DATA)
BOTH(H5Aexists,            other,              STAT,     "la",     ATTRIBUTE)
BOTH(H5Aexists_by_name,    other,              STAT,     "lna",    ATTRIBUTE)
BOTH(H5Arename,            other,              METADATA, "l-a",    ATTRIBUTE)
BOTH(H5Arename_by_name,    other,              METADATA, "ln-a",   ATTRIBUTE)
ROW(H5Adelete,             other,              METADATA, "la",     ATTRIBUTE)
ROW(H5Adelete_by_name,     other,              METADATA, "lna",    ATTRIBUTE)
ROW(H5Adelete_by_idx,      other,              METADATA, "ln",     ATTRIBUTE)
BOTH(H5Aclose,             close,              CLOSE,    "l",      ATTRIBUTE)

BOTH(H5Oopen,              open,               OPEN,     "ln",     OPENED)
BOTH(H5Oopen_by_idx,       open_member,        OPEN,     "ln",     OPENED)
ROW(H5Oopen_by_addr,       open_nameless,      OPEN,     "l",      OPENED)
ROW(H5Olink,               link,               METADATA, "oln",    OBJECT)
BOTH(H5Ocopy,              other,              METADATA, "--ln",   OBJECT)
BOTH(H5Oflush,             other,              SYNC,     "l",      OBJECT)
BOTH(H5Orefresh,           other,              STAT,     "l",      OBJECT)
BOTH(H5Oclose,             close,              CLOSE,    "l",      OBJECT)

BOTH(H5Lcreate_hard,       other,              METADATA, "--ln",   OBJECT)
BOTH(H5Lcreate_soft,       other,              METADATA, "-ln",    OBJECT)
ROW(H5Lcreate_external,    other,              METADATA, "--ln",   OBJECT)
ROW(H5Lcopy,               other,              METADATA, "--ln",   OBJECT)
ROW(H5Lmove,               other,              METADATA, "ln",     OBJECT)
BOTH(H5Ldelete,            other,              METADATA, "ln",     OBJECT)
BOTH(H5Lexists,            other,              STAT,     "ln",     OBJECT)

ROW(H5Idec_ref,            release,            CLOSE,    "l",      OBJECT)
ROW(H5ESwait,              bare,               OTHER,    "",       BARE)
ROW(H5close,               shut_down,          OTHER,    "",       BARE)
/* clang-format on */

_Static_assert(__COUNTER__ <= HDF5_WRAPPED_MAX, "each row needs a place in struct hdf5");
