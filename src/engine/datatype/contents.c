#include "engine/datatype/contents.h"

#include <stdlib.h>

#include "engine/support/library.h"

_Static_assert(sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8, "the engine needs a 64-bit MPI");

/* From MPI 4, so spelled out and weak: the library may be newer or older than the header. */
__attribute__((weak)) int PMPI_Type_get_envelope_c(MPI_Datatype, MPI_Count *, MPI_Count *,
                                                   MPI_Count *, MPI_Count *, int *);
__attribute__((weak)) int PMPI_Type_get_contents_c(MPI_Datatype, MPI_Count, MPI_Count, MPI_Count,
                                                   MPI_Count, int[], MPI_Aint[], MPI_Count[],
                                                   MPI_Datatype[]);

struct envelope {
    MPI_Count ints, addresses, counts, types;
    int combiner;
};

static struct envelope envelope_of(MPI_Datatype type)
{
    struct envelope envelope = {.combiner = MPI_COMBINER_NAMED};
    int ints = 0, addresses = 0, types = 0;

    if (PMPI_Type_get_envelope_c) {
        PMPI_Type_get_envelope_c(type, &envelope.ints, &envelope.addresses, &envelope.counts,
                                 &envelope.types, &envelope.combiner);
        return envelope;
    }
    PMPI_Type_get_envelope(type, &ints, &addresses, &types, &envelope.combiner);
    return (struct envelope){ints, addresses, 0, types, envelope.combiner};
}

bool is_predefined(MPI_Datatype type)
{
    int combiner = envelope_of(type).combiner;

    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

bool contents_get(MPI_Datatype type, struct contents *contents)
{
    struct envelope has = envelope_of(type);
    MPI_Aint *addresses = malloc((has.addresses + has.counts) * sizeof(MPI_Aint) +
                                 has.types * sizeof(MPI_Datatype) + (has.ints + 1) * sizeof(int));

    if (!addresses)
        return false;
    MPI_Count *counts = (MPI_Count *)(addresses + has.addresses);
    MPI_Datatype *types = (MPI_Datatype *)(counts + has.counts);
    int *ints = (int *)(types + has.types);
    int error = PMPI_Type_get_contents_c
                    ? PMPI_Type_get_contents_c(type, has.ints, has.addresses, has.counts, has.types,
                                               ints, addresses, counts, types)
                    : PMPI_Type_get_contents(type, has.ints, has.addresses, has.types, ints,
                                             addresses, types);
    if (error) {
        free(addresses);
        return false;
    }
    *contents = (struct contents){.combiner = has.combiner,
                                  .types = types,
                                  .type_count = has.types,
                                  .ints = {ints, false},
                                  .addresses = {addresses, true},
                                  .counts = {has.counts > 0 ? counts : NULL, true},
                                  .storage = addresses};
    return true;
}

void contents_free(struct contents *contents)
{
    for (MPI_Count i = 0; i < contents->type_count; i++)
        if (!is_predefined(contents->types[i]))
            library.Type_free(&contents->types[i]);
    free(contents->storage);
}

static struct numbers take(struct numbers *from, int64_t n)
{
    struct numbers taken = *from;

    from->values = (const char *)from->values + n * (from->wide ? sizeof(MPI_Aint) : sizeof(int));
    return taken;
}

struct numbers take_ints(struct contents *contents, int64_t n)
{
    return take(&contents->ints, n);
}

struct numbers take_counts(struct contents *contents, int64_t n)
{
    return take(contents->counts.values ? &contents->counts : &contents->ints, n);
}

struct numbers take_addresses(struct contents *contents, int64_t n)
{
    return take(contents->counts.values ? &contents->counts : &contents->addresses, n);
}
