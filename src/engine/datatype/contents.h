/* contents.h - the arguments that a derived datatype was built from, in either of MPI's widths. */
#pragma once
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct numbers {
    const void *values;
    bool wide; /* 64 bits each, else int */
};

struct contents {
    int combiner;
    MPI_Datatype *types;
    MPI_Count type_count;
    struct numbers ints, addresses, counts; /* those not yet taken */
    void *storage;
};

bool is_predefined(MPI_Datatype type);

/* For a type that is not predefined. Returns false when memory runs out. */
bool contents_get(MPI_Datatype type, struct contents *contents);
void contents_free(struct contents *contents);

/* These take the next `n` arguments, in the order of the constructor's parameters. Counts and
 * addresses are the parameters that the large-count constructors widen. */
struct numbers take_ints(struct contents *contents, int64_t n);
struct numbers take_counts(struct contents *contents, int64_t n);
struct numbers take_addresses(struct contents *contents, int64_t n);

static inline int64_t number(struct numbers numbers, int64_t index)
{
    return numbers.wide ? ((const MPI_Aint *)numbers.values)[index]
                        : ((const int *)numbers.values)[index];
}
