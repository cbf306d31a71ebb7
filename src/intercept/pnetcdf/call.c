#include "intercept/pnetcdf/call.h"

#include <errno.h>
#include <string.h>

#include "intercept/parallel_path.h"
#include "intercept/symbols.h"

enum { NC_WRITE = 1, NC_NOCLOBBER = 4, NC_ENOTBUILT = -128 };

static void before_open(struct pnetcdf_call *call)
{
    call->fields[FIELD_MODE] = sonde_rec_text(pnetcdf_argument(call, 'F') & NC_WRITE ? "r+" : "r");
}

static void before_create(struct pnetcdf_call *call)
{
    bool keeps = pnetcdf_argument(call, 'F') & NC_NOCLOBBER;

    call->fields[FIELD_MODE] = sonde_rec_text(keeps ? "w+x" : "w+");
}

/* Some errors are only warnings and leave the file open. The others set the id to -1, or leave it
 * as it was, which may be the id of another open file. */
static void after_open(struct pnetcdf_call *call)
{
    const int *ncid = (const int *)pnetcdf_argument(call, 'I');

    if (ncid && (!call->error || !pnetcdf_path(*ncid)))
        pnetcdf_set_path(*ncid, call->fields[FIELD_PATH]);
}

static void after_close(struct pnetcdf_call *call)
{
    pnetcdf_requests_finish_all(call->record, call->ncid, NC_REQ_ALL, REQUEST_CANCELLED);
    pnetcdf_set_path(call->ncid, 0);
}

static void name_object(struct pnetcdf_call *call)
{
    const char *new_name = (const char *)pnetcdf_argument(call, 'n');
    int variable = has_role(call->row->signature, 'v') ? pnetcdf_argument(call, 'v') : NC_GLOBAL;

    call->fields[FIELD_OBJECT] =
        new_name ? sonde_rec_text(new_name)
                 : pnetcdf_object(call->ncid, variable, (const char *)pnetcdf_argument(call, 'a'));
}

/* clang-format off */
#define WHERE FIELD_PATH, FIELD_OBJECT
#define OUTCOME FIELD_COLLECTIVE_USED, FIELD_ERROR

static const struct family {
    void (*before)(struct pnetcdf_call *call);
    void (*after)(struct pnetcdf_call *call);
    unsigned traits;
    uint8_t enter[ENTER_FIELDS_MAX], leave[LEAVE_FIELDS_MAX];
} families[] = {
    [FAMILY_OPEN] = {before_open, after_open, 0, {FIELD_PATH, FIELD_MODE}, {FIELD_ERROR}},
    [FAMILY_CREATE] = {before_create, after_open, 0, {FIELD_PATH, FIELD_MODE}, {FIELD_ERROR}},
    [FAMILY_CLOSE] = {NULL, after_close, 0, {FIELD_PATH}, {FIELD_ERROR}},
    [FAMILY_FILE] = {NULL, NULL, 0, {FIELD_PATH}, {FIELD_ERROR}},
    [FAMILY_OBJECT] = {name_object, NULL, 0, {WHERE}, {FIELD_ERROR}},
    [FAMILY_ATTRIBUTE] = {name_object, NULL, TRAIT_ATTRIBUTE, {WHERE}, {FIELD_ERROR}},
    [FAMILY_ATTRIBUTE_DATA] = {name_object, pnetcdf_after_attribute_data, TRAIT_ATTRIBUTE,
        {WHERE}, {FIELD_ASKED, FIELD_BYTES, FIELD_ERROR}},
    [FAMILY_DATA] = {pnetcdf_before_data, pnetcdf_after_data, 0,
        {WHERE, FIELD_SHAPE, FIELD_ASKED, FIELD_COLLECTIVE_ASKED},
        {FIELD_ASKED, FIELD_BYTES, OUTCOME}},
    [FAMILY_MANY] = {NULL, pnetcdf_after_many, 0,
        {FIELD_PATH, FIELD_COUNT, FIELD_COLLECTIVE_ASKED}, {OUTCOME}},
    [FAMILY_POST] = {pnetcdf_before_data, pnetcdf_after_post, TRAIT_NONBLOCKING,
        {WHERE, FIELD_SHAPE, FIELD_ASKED}, {FIELD_REQUEST, FIELD_ERROR}},
    [FAMILY_WAIT] = {pnetcdf_before_wait, pnetcdf_after_wait, 0,
        {FIELD_PATH, FIELD_COUNT, FIELD_COLLECTIVE_ASKED}, {OUTCOME}},
};
/* clang-format on */

/* Threads that meet here write the same values. */
static word_function *bind(const struct pnetcdf_row *row)
{
    const struct family *family = &families[row->family];
    struct rec_kind *kind = &row->state->kind;

    kind->name = row->name;
    kind->layer = LAYER_PNETCDF;
    kind->op = row->op;
    kind->traits = family->traits;
    memcpy(kind->enter, family->enter, sizeof kind->enter);
    memcpy(kind->leave, family->leave, sizeof kind->leave);
    word_function *real = sonde_symbol_next(row->name);
    row->state->real = real;
    return real;
}

static void take_step(struct pnetcdf_call *call, void (*step)(struct pnetcdf_call *))
{
    if (!step)
        return;
    int saved = errno;
    sonde_rec_suspend();
    step(call);
    sonde_rec_resume();
    errno = saved;
}

word pnetcdf_intercept(const struct pnetcdf_row *row, rec_caller caller, const word *arguments)
{
    word_function *real = row->state->real ? row->state->real : bind(row);

    /* The program has looked for a function that it does not link, and found Sonde's. */
    if (!real)
        return NC_ENOTBUILT;
    if (!sonde_rec_active() || sonde_rec_inside(LAYER_BIT(LAYER_PNETCDF), caller) ||
        !pnetcdf_find_queries())
        return call_with_words(real, arguments);

    struct pnetcdf_call call = {row, arguments,
                                .ncid = word_in_role(row->signature, arguments, 'i')};
    call.fields[FIELD_PATH] = has_role(row->signature, 'f')
                                  ? parallel_file_path((const char *)pnetcdf_argument(&call, 'f'))
                                  : pnetcdf_path(call.ncid);
    call.fields[FIELD_COUNT] = (int)pnetcdf_argument(&call, '#');
    call.fields[FIELD_COLLECTIVE_ASKED] = row->collective;
    take_step(&call, families[row->family].before);

    call.record = enter_by_field(&row->state->kind, caller, call.fields);
    call.error = call_with_words(real, arguments);
    sonde_rec_stop(call.record);

    /* PnetCDF never turns a collective transfer into an independent one. */
    call.fields[FIELD_COLLECTIVE_USED] = row->collective && pnetcdf_moved_data(call.error);
    call.fields[FIELD_ERROR] = call.error ? sonde_rec_text(ncmpi.strerrno(call.error)) : 0;
    take_step(&call, families[row->family].after);
    leave_by_field(call.record, &row->state->kind, call.fields);
    return call.error;
}
