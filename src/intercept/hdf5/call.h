/* call.h - the steps that every recorded HDF5 call goes through. */
#pragma once
#include "intercept/hdf5/objects.h"

struct hdf5_call;

/* What a family of functions adds to the record. Both steps may make queries. */
struct hdf5_family {
    bool returns_id;
    /* If it is set and returns false, the call is not recorded. It must make no failing query. */
    bool (*concerns)(const struct hdf5_call *call);
    void (*before)(struct hdf5_call *call);
    /* Only after success, and if `wants_after` was left set. */
    void (*after)(struct hdf5_call *call);
    /* Stands in for `before` where it can tell that no query will fail, and returns whether it did.
     * Silencing HDF5 takes longer than a small write. */
    bool (*before_quickly)(struct hdf5_call *call);
};

struct hdf5_row {
    const struct hdf5_family *family;
    const char *signature; /* see functions.c */
    int index;
    bool async; /* has three arguments before those of the signature */
    struct rec_kind kind;
};

struct hdf5_call {
    const struct hdf5 *hdf5;
    const struct hdf5_row *row;
    const word *arguments;
    word result;
    bool wants_after;
    struct rec_call record;
    struct object object;
    int64_t fields[FIELD_LIMIT];
};

word hdf5_intercept(struct hdf5_row *row, rec_caller caller, const word *arguments);

static inline word hdf5_argument(const struct hdf5_call *call, char role)
{
    return word_in_role(call->row->signature, call->arguments, role);
}

static inline void hdf5_set_object(struct hdf5_call *call, struct object object)
{
    call->object = object;
    call->fields[FIELD_PATH] = object.path;
    call->fields[FIELD_OBJECT] = object.name;
    call->fields[FIELD_CHUNK] = object.chunk;
}

/* In structure.c */
extern const struct hdf5_family hdf5_file_open, hdf5_file_create, hdf5_file_other, hdf5_open,
    hdf5_open_member, hdf5_open_attribute, hdf5_open_nameless, hdf5_anonymous, hdf5_link,
    hdf5_close, hdf5_release, hdf5_shut_down, hdf5_other, hdf5_bare;
/* In transfers.c */
extern const struct hdf5_family hdf5_transfer, hdf5_transfer_many, hdf5_transfer_chunk,
    hdf5_transfer_attribute;
