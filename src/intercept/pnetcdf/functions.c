/* functions.c - the PnetCDF functions that are recorded: all but the inquiries, which touch no
 * file.
 *
 * A signature has a letter for each argument, up to the last that matters:
 *   f  file name     i  file id          v  variable id, or a list of them
 *   F  mode flags    I  the new file id  n  name of a new variable      a  name of an attribute
 *   s  start         c  count            C  counts of the parts of one variable
 *   T  file type     b  count of the buffer's MPI datatype              #  length of the lists
 *   r  request ids   S  their statuses   -  anything else */
#include "intercept/pnetcdf/call.h"

#define FUNCTION(name, signature, family, op, collective)                                       \
    static struct pnetcdf_state state_##name;                                                   \
    static const struct pnetcdf_row row_##name = {&state_##name,   "ncmpi_" #name, signature,   \
                                                  FAMILY_##family, OP_##op,        collective}; \
    WORD_WRAPPER(ncmpi_##name, pnetcdf_intercept, &row_##name)

/* clang-format off */
#define ROW(name, signature, family, op) FUNCTION(name, signature, family, op, false)
#define ALSO_ALL(name, ...) FUNCTION(name, __VA_ARGS__, false) FUNCTION(name##_all, __VA_ARGS__, true)

/* Applies X to the function's form for each C type of buffer. */
#define TYPED(X, name, ...)                                                                    \
    X(name##_text, __VA_ARGS__)   X(name##_schar, __VA_ARGS__)    X(name##_uchar, __VA_ARGS__) \
    X(name##_short, __VA_ARGS__)  X(name##_ushort, __VA_ARGS__)   X(name##_int, __VA_ARGS__)   \
    X(name##_uint, __VA_ARGS__)   X(name##_long, __VA_ARGS__)     X(name##_float, __VA_ARGS__) \
    X(name##_double, __VA_ARGS__) X(name##_longlong, __VA_ARGS__) X(name##_ulonglong, __VA_ARGS__)

/* The flexible form describes its buffer by a count and an MPI datatype. */
#define BUFFERS(X, name, head, tail, ...) \
    X(name, head "-b-" tail, __VA_ARGS__) TYPED(X, name, head "-" tail, __VA_ARGS__)

#define SUBARRAYS(X, verb, head, ...)                  \
    BUFFERS(X, verb##_var,  head,        __VA_ARGS__)  \
    BUFFERS(X, verb##_var1, head "s",    __VA_ARGS__)  \
    BUFFERS(X, verb##_vara, head "sc",   __VA_ARGS__)  \
    BUFFERS(X, verb##_vars, head "sc-",  __VA_ARGS__)  \
    BUFFERS(X, verb##_varm, head "sc--", __VA_ARGS__)

#define SELECTIONS(X, verb, ...) \
    SUBARRAYS(X, verb, "iv", __VA_ARGS__) BUFFERS(X, verb##_varn, "iv#sC", __VA_ARGS__)

SELECTIONS(ALSO_ALL, get,  "",  DATA, READ)
SELECTIONS(ALSO_ALL, put,  "",  DATA, WRITE)
SELECTIONS(ROW,      iget, "r", POST, READ)
SELECTIONS(ROW,      iput, "r", POST, WRITE)
SELECTIONS(ROW,      bput, "r", POST, WRITE)
SUBARRAYS(ALSO_ALL, mget, "i#v", "", MANY, READ)
SUBARRAYS(ALSO_ALL, mput, "i#v", "", MANY, WRITE)
ALSO_ALL(get_vard, "ivT", DATA, READ)
ALSO_ALL(put_vard, "ivT", DATA, WRITE)

ALSO_ALL(wait, "i#rS", WAIT, COMPLETE)
ROW(cancel,    "i#rS", WAIT, CANCEL)

ROW(create,           "-fF-I", CREATE, OPEN)
ROW(open,             "-fF-I", OPEN,   OPEN)
ROW(close,            "i",     CLOSE,  CLOSE)
ROW(abort,            "i",     CLOSE,  CLOSE)
ROW(delete,           "f",     FILE,   METADATA)
ROW(redef,            "i",     FILE,   METADATA)
ROW(enddef,           "i",     FILE,   METADATA)
ROW(_enddef,          "i",     FILE,   METADATA)
ROW(def_dim,          "i",     FILE,   METADATA)
ROW(rename_dim,       "i",     FILE,   METADATA)
ROW(set_fill,         "i",     FILE,   METADATA)
ROW(sync,             "i",     FILE,   SYNC)
ROW(sync_numrecs,     "i",     FILE,   SYNC)
ROW(flush,            "i",     FILE,   SYNC)
ROW(begin_indep_data, "i",     FILE,   OTHER)
ROW(end_indep_data,   "i",     FILE,   OTHER)
ROW(buffer_attach,    "i",     FILE,   OTHER)
ROW(buffer_detach,    "i",     FILE,   OTHER)
ROW(def_var,          "in",    OBJECT, METADATA)
ROW(def_var_fill,     "iv",    OBJECT, METADATA)
ROW(fill_var_rec,     "iv",    OBJECT, METADATA)
ROW(rename_var,       "iv",    OBJECT, METADATA)

ROW(copy_att,       "--aiv", ATTRIBUTE,      METADATA)
ROW(rename_att,     "iva",   ATTRIBUTE,      METADATA)
ROW(del_att,        "iva",   ATTRIBUTE,      METADATA)
ROW(get_att,        "iva",   ATTRIBUTE_DATA, READ)
ROW(put_att,        "iva",   ATTRIBUTE_DATA, WRITE)
TYPED(ROW, get_att, "iva",   ATTRIBUTE_DATA, READ)
TYPED(ROW, put_att, "iva",   ATTRIBUTE_DATA, WRITE)
/* clang-format on */
