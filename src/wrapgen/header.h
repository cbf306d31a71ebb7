/* header.h - the MPI functions that a preprocessed mpi.h declares. */
#pragma once
#include "util/error.h"

struct parameter {
    char *name;        /* arg_N if the header gives none */
    char *type;        /* const int[] */
    char *declaration; /* const int counts[] */
};

struct function {
    char *name;
    char *return_type;
    GArray *parameters; /* of struct parameter */
    bool variadic;
    bool has_pmpi;   /* the header declares its profiling name too */
    bool foreign;    /* only one of the other headers declares it */
    int index;       /* in header.functions */
    GStrv old_names; /* the arguments' names in a wrappergen prototype file, or NULL */
};

struct header {
    GPtrArray *functions; /* of struct function, sorted by name */
    GHashTable *by_name;
};

struct header *header_new(void);
void header_free(struct header *header);
/* Adds the functions named MPI_* and MPIX_* that are not there yet. Other text is skipped. */
void header_parse(struct header *header, const char *text, bool foreign);
struct function *header_find(const struct header *header, const char *name);

static inline const struct parameter *function_parameter(const struct function *function, guint i)
{
    return &g_array_index(function->parameters, struct parameter, i);
}

/* "int count, MPI_Comm comm", or "void". The caller frees it. */
char *function_formals(const struct function *function);
/* "count, comm". The caller frees it. */
char *function_arguments(const struct function *function);
