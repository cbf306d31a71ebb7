/* library.h - the MPI library's own functions, which bypass both the engine and the recorder.
 *
 * They serve the files that the engine leaves alone, and local queries that would only clutter a
 * trace. Messages go through the PMPI_ names instead, and so are recorded. */
#pragma once
#include <mpi.h>

#define LIBRARY_FUNCTIONS(X)    \
    X(File_open)                \
    X(File_close)               \
    X(File_set_view)            \
    X(File_get_view)            \
    X(File_set_info)            \
    X(File_get_info)            \
    X(File_set_size)            \
    X(File_get_size)            \
    X(File_preallocate)         \
    X(File_sync)                \
    X(File_set_atomicity)       \
    X(File_seek)                \
    X(File_seek_shared)         \
    X(File_get_position)        \
    X(File_get_position_shared) \
    X(File_get_byte_offset)     \
    X(Get_count)                \
    X(Get_processor_name)       \
    X(Grequest_complete)        \
    X(Grequest_start)           \
    X(Info_get)                 \
    X(Info_set)                 \
    X(Send)                     \
    X(Status_set_cancelled)     \
    X(Status_set_elements_x)    \
    X(Type_contiguous)          \
    X(Type_free)                \
    X(Type_get_attr)            \
    X(Type_set_attr)            \
    X(Type_get_contents)        \
    X(Type_get_envelope)        \
    X(Type_get_extent_x)        \
    X(Type_get_true_extent_x)   \
    X(Type_size_x)

struct library {
#define AS_MEMBER(name) __typeof__(PMPI_##name) *name;
    LIBRARY_FUNCTIONS(AS_MEMBER)
#undef AS_MEMBER
    /* From MPI 4, so spelled out: the library may be newer than the header. Null if absent. */
    int (*Type_get_envelope_c)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *,
                               int *);
    int (*Type_get_contents_c)(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count, MPI_Count, int *,
                               MPI_Aint *, MPI_Count *, MPI_Datatype *);
};

extern struct library library;

/* Keeps `real` if `name`, such as "MPI_File_open", is one of the functions above. */
void library_learn(const char *name, void *real);
