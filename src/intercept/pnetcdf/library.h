/* library.h - PnetCDF's inquiries, which read only its copy of a file's header. They never print
 * or communicate, and answer invalid ids with an error. */
#pragma once
#include "intercept/words.h"

typedef long long MPI_Offset;

enum { NC_GLOBAL = -1, NC_ERANGE = -60, NC_MAX_NAME = 256 };

#define PNETCDF_QUERIES(X)                                       \
    X(int, inq_att, int, int, const char *, int *, MPI_Offset *) \
    X(int, inq_dimlen, int, int, MPI_Offset *)                   \
    X(int, inq_get_size, int, MPI_Offset *)                      \
    X(int, inq_nreqs, int, int *)                                \
    X(int, inq_put_size, int, MPI_Offset *)                      \
    X(int, inq_vardimid, int, int, int *)                        \
    X(int, inq_varname, int, int, char *)                        \
    X(int, inq_varndims, int, int, int *)                        \
    X(int, inq_vartype, int, int, int *)                         \
    X(const char *, strerrno, int)

struct pnetcdf {
#define AS_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
    PNETCDF_QUERIES(AS_POINTER)
#undef AS_POINTER
};

extern struct pnetcdf ncmpi;

/* Fills in `ncmpi`, once the program has called PnetCDF. False if a function is missing. */
bool pnetcdf_find_queries(void);

/* The bytes that an element of a netCDF type takes in a file. */
int64_t pnetcdf_type_size(int type);
/* For FIELD_OBJECT: "variable", "variable@attribute" or "@attribute". `attribute` may be NULL. */
int64_t pnetcdf_object(int ncid, int variable, const char *attribute);
