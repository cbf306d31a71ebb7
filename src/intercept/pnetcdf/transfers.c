/* transfers.c - the calls that read and write variables and attributes, and those that wait for
 * them. Bytes are counted in the type that the file has. */
#include <stdlib.h>
#include <string.h>

#include "intercept/pnetcdf/call.h"

enum { SHAPE_RANK_MAX = 32 }; /* beyond it, a shape is only the number of elements */

struct access {
    int64_t object, shape, bytes;
};

/* `counts` may be NULL, for one element. */
static uint64_t count_elements(const MPI_Offset *counts, int rank)
{
    uint64_t elements = 1;

    for (int i = 0; counts && i < rank; i++)
        elements *= counts[i] > 0 ? counts[i] : 0;
    return elements;
}

static int64_t define_shape(const MPI_Offset *counts, int rank)
{
    int64_t sizes[SHAPE_RANK_MAX] = {count_elements(counts, rank)};

    if (rank > SHAPE_RANK_MAX)
        return sonde_rec_define(DEF_NUMBERS, sizes, 1, NULL, 0);
    for (int i = 0; i < rank; i++)
        sizes[i] = counts ? counts[i] : 1;
    return rank ? sonde_rec_define(DEF_NUMBERS, sizes, rank, NULL, 0) : 0;
}

/* The lengths of a variable's dimensions, to free; NULL without memory. */
static MPI_Offset *whole_extent(int ncid, int variable, int rank)
{
    MPI_Offset *lengths = calloc(rank, sizeof *lengths);
    int *dimensions = calloc(rank, sizeof *dimensions);

    if (lengths && dimensions && ncmpi.inq_vardimid(ncid, variable, dimensions) == 0)
        for (int i = 0; i < rank; i++)
            ncmpi.inq_dimlen(ncid, dimensions[i], &lengths[i]);
    free(dimensions);
    return lengths;
}

static MPI_Offset count_listed_elements(const struct pnetcdf_call *call, int rank)
{
    const MPI_Offset *const *counts = (const MPI_Offset *const *)pnetcdf_argument(call, 'C');
    uint64_t elements = 0;

    for (int i = 0; i < call->fields[FIELD_COUNT]; i++)
        elements += count_elements(counts ? counts[i] : NULL, rank);
    return elements;
}

/* The part of `variable` that the call selects; `counts` is its argument for that, if it has one.
 */
static struct access measure(const struct pnetcdf_call *call, int variable,
                             const MPI_Offset *counts)
{
    const char *signature = call->row->signature;
    MPI_Offset *extent = NULL, listed;
    int rank, type;

    if (ncmpi.inq_varndims(call->ncid, variable, &rank) != 0 ||
        ncmpi.inq_vartype(call->ncid, variable, &type) != 0)
        return (struct access){0};
    struct access access = {.object = pnetcdf_object(call->ncid, variable, NULL)};
    if (has_role(signature, 'T'))
        return access;
    if (has_role(signature, 'C')) {
        listed = count_listed_elements(call, rank);
        counts = &listed;
        rank = 1;
    } else if (!has_role(signature, 's') && rank > 0) {
        counts = extent = whole_extent(call->ncid, variable, rank);
    }
    access.shape = define_shape(counts, rank);
    access.bytes = count_elements(counts, rank) * pnetcdf_type_size(type);
    free(extent);
    return access;
}

/* PnetCDF's own count tells the size where only an MPI datatype could: when a file type gives the
 * selection, and when the buffer is said to be empty, which one datatype overrides. */
static bool size_needs_mpi(const struct pnetcdf_call *call)
{
    const char *signature = call->row->signature;

    return has_role(signature, 'T') || (has_role(signature, 'b') && !pnetcdf_argument(call, 'b'));
}

static MPI_Offset moved_so_far(const struct pnetcdf_call *call)
{
    MPI_Offset bytes = 0;

    (call->row->op == OP_READ ? ncmpi.inq_get_size : ncmpi.inq_put_size)(call->ncid, &bytes);
    return bytes;
}

void pnetcdf_before_data(struct pnetcdf_call *call)
{
    struct access access =
        measure(call, pnetcdf_argument(call, 'v'), (const MPI_Offset *)pnetcdf_argument(call, 'c'));

    call->fields[FIELD_OBJECT] = access.object;
    call->fields[FIELD_SHAPE] = access.shape;
    call->fields[FIELD_ASKED] = access.bytes;
    if (size_needs_mpi(call))
        call->moved_before = moved_so_far(call);
}

void pnetcdf_after_data(struct pnetcdf_call *call)
{
    if (!pnetcdf_moved_data(call->error))
        return;
    if (size_needs_mpi(call)) {
        int64_t moved = moved_so_far(call) - call->moved_before;

        if (has_role(call->row->signature, 'T') || moved < call->fields[FIELD_ASKED])
            call->fields[FIELD_ASKED] = moved;
    }
    call->fields[FIELD_BYTES] = call->fields[FIELD_ASKED];
}

#define PART(name, op)                                                  \
    {                                                                   \
        name, LAYER_PNETCDF, op, TRAIT_NOTE | TRAIT_INSTANT, .enter = { \
            FIELD_PATH,                                                 \
            FIELD_OBJECT,                                               \
            FIELD_SHAPE,                                                \
            FIELD_ASKED,                                                \
            FIELD_BYTES                                                 \
        }                                                               \
    }

void pnetcdf_after_many(struct pnetcdf_call *call)
{
    static struct rec_kind read = PART("read", NOTE_READ), written = PART("written", NOTE_WRITTEN);
    const int *variables = (const int *)pnetcdf_argument(call, 'v');
    const MPI_Offset *const *counts = (const MPI_Offset *const *)pnetcdf_argument(call, 'c');

    for (int i = 0; pnetcdf_moved_data(call->error) && i < call->fields[FIELD_COUNT]; i++) {
        struct access access = measure(call, variables[i], counts ? counts[i] : NULL);

        sonde_rec_note(call->record, call->row->op == OP_READ ? &read : &written,
                       REC_VALUES(call->fields[FIELD_PATH], access.object, access.shape,
                                  access.bytes, access.bytes));
    }
}

void pnetcdf_after_attribute_data(struct pnetcdf_call *call)
{
    MPI_Offset length;
    int type;

    if (pnetcdf_moved_data(call->error) &&
        ncmpi.inq_att(call->ncid, pnetcdf_argument(call, 'v'),
                      (const char *)pnetcdf_argument(call, 'a'), &type, &length) == 0)
        call->fields[FIELD_ASKED] = call->fields[FIELD_BYTES] = length * pnetcdf_type_size(type);
}

void pnetcdf_after_post(struct pnetcdf_call *call)
{
    const int *id = (const int *)pnetcdf_argument(call, 'r');

    /* Without a place for its id, a request can still be waited for with NC_REQ_ALL. */
    if (!pnetcdf_moved_data(call->error) || (id && *id == NC_REQ_NULL))
        return;
    struct request request = {.origin = sonde_rec_kind(&call->row->state->kind),
                              .origin_site = sonde_rec_site(call->record),
                              .object = call->fields[FIELD_OBJECT],
                              .bytes = call->fields[FIELD_ASKED],
                              .reads = call->row->op == OP_READ};
    call->fields[FIELD_REQUEST] = pnetcdf_request_add(call->ncid, id ? *id : NC_REQ_NULL, request);
}

void pnetcdf_before_wait(struct pnetcdf_call *call)
{
    const int *ids = (const int *)pnetcdf_argument(call, 'r');
    int64_t count = call->fields[FIELD_COUNT];

    if (ids && count > 0 && (call->request_ids = malloc(count * sizeof *ids)))
        memcpy(call->request_ids, ids, count * sizeof *ids);
}

void pnetcdf_after_wait(struct pnetcdf_call *call)
{
    const int *ids = (const int *)pnetcdf_argument(call, 'r');
    const int *statuses = (const int *)pnetcdf_argument(call, 'S');
    enum request_end good = call->row->op == OP_CANCEL ? REQUEST_CANCELLED : REQUEST_DONE;
    int count = call->fields[FIELD_COUNT], left = -1;
    bool worked = pnetcdf_moved_data(call->error);

    /* PnetCDF resets the id of each request that is over. */
    for (int i = 0; call->request_ids && i < count; i++)
        if (call->request_ids[i] != NC_REQ_NULL && ids[i] == NC_REQ_NULL)
            pnetcdf_request_finish(call->record, call->ncid, call->request_ids[i],
                                   worked || (statuses && !statuses[i]) ? good : REQUEST_FAILED);
    free(call->request_ids);

    ncmpi.inq_nreqs(call->ncid, &left);
    if (left == 0)
        pnetcdf_requests_finish_all(call->record, call->ncid, NC_REQ_ALL,
                                    worked ? good : REQUEST_FAILED);
    else if (count < 0 && worked)
        pnetcdf_requests_finish_all(call->record, call->ncid, count, good);
}
