/* datatypes.h - turns datatypes and views into definitions (format/datatype.h). */
#pragma once
#include <mpi.h>
#include <stdint.h>

struct defined_type {
    int64_t id; /* 0 for a null handle */
    int64_t size;
};

struct view {
    int64_t id;
    int64_t etype_size; /* 0 if the view is empty, and so has no positions */
};

/* Works a type out once, and then finds it by its handle until that is freed. */
struct defined_type datatype_describe(MPI_Datatype type);
void datatype_forget(const MPI_Datatype *type);

struct view view_describe(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                          const char *representation);
