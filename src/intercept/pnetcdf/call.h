/* call.h - the steps that every recorded PnetCDF call goes through. */
#pragma once
#include "intercept/pnetcdf/files.h"

enum pnetcdf_family {
    FAMILY_OPEN,
    FAMILY_CREATE,
    FAMILY_CLOSE,
    FAMILY_FILE,
    FAMILY_OBJECT,
    FAMILY_ATTRIBUTE,
    FAMILY_ATTRIBUTE_DATA,
    FAMILY_DATA,
    FAMILY_MANY,
    FAMILY_POST,
    FAMILY_WAIT,
};

/* What a function needs only once it has been called. */
struct pnetcdf_state {
    word_function *_Atomic real;
    struct rec_kind kind;
};

/* Every traced process loads nearly a thousand of these, so they hold their texts in place. */
struct pnetcdf_row {
    struct pnetcdf_state *state;
    char name[36];
    char signature[14]; /* see functions.c */
    uint8_t family, op;
    bool collective;
};

struct pnetcdf_call {
    const struct pnetcdf_row *row;
    const word *arguments;
    int ncid;
    int error;
    int *request_ids; /* a copy of those that a wait was given, since it overwrites them */
    MPI_Offset moved_before;
    struct rec_call record;
    int64_t fields[FIELD_LIMIT];
};

word pnetcdf_intercept(const struct pnetcdf_row *row, rec_caller caller, const word *arguments);

static inline word pnetcdf_argument(const struct pnetcdf_call *call, char role)
{
    return word_in_role(call->row->signature, call->arguments, role);
}

/* Values that do not fit their type are reported, but the transfer is made. */
static inline bool pnetcdf_moved_data(int error)
{
    return error == 0 || error == NC_ERANGE;
}

/* In transfers.c */
void pnetcdf_after_attribute_data(struct pnetcdf_call *call);
void pnetcdf_before_data(struct pnetcdf_call *call);
void pnetcdf_after_data(struct pnetcdf_call *call);
void pnetcdf_after_many(struct pnetcdf_call *call);
void pnetcdf_after_post(struct pnetcdf_call *call);
void pnetcdf_before_wait(struct pnetcdf_call *call);
void pnetcdf_after_wait(struct pnetcdf_call *call);
