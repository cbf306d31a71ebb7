/* datatype.h - the datatypes and views of a trace, checked, and as text. */
#pragma once
#include "format/datatype.h"
#include "read/run.h"

/* One node of a constructor tree. Unless it is cut, it has the arguments that its constructor
 * needs, and children with smaller ids than its own. */
struct datatype {
    enum constructor constructor;
    int64_t size, extent, true_lower_bound, true_extent;
    bool cut;
    const int64_t *arguments, *children;
    int64_t argument_count, child_count;
    const char *name;
};

/* False if `id` is no well-formed DEF_DATATYPE. */
bool datatype_read(const struct process *process, int64_t id, struct datatype *type);
/* NULL if `id` is no well-formed DEF_VIEW. */
const struct definition *view_read(const struct process *process, int64_t id);

/* A line such as "vector(4, 2, 8, MPI_INT)" for a DEF_DATATYPE, or "disp=0 etype=MPI_INT
 * filetype=... datarep=native" for a DEF_VIEW, with long lists shortened. NULL if `id` is no such
 * definition. Free it with g_free. */
char *datatype_text(const struct process *process, int64_t id);
char *view_text(const struct process *process, int64_t id);
