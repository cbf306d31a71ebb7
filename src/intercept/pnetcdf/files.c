#include "intercept/pnetcdf/files.h"

#include <limits.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct pending {
    int id;
    struct request request;
    UT_hash_handle hh;
};

struct file {
    int64_t path;
    struct pending *pending;
};

/* An ncid indexes PnetCDF's own table of NC_MAX_NFILES, which is 1024. */
enum { FILES_MAX = 4096 };

static struct file files[FILES_MAX];
static _Atomic int64_t last_request;

static bool in_range(int ncid)
{
    return ncid >= 0 && ncid < FILES_MAX;
}

void pnetcdf_set_path(int ncid, int64_t path)
{
    if (in_range(ncid))
        files[ncid].path = path;
}

int64_t pnetcdf_path(int ncid)
{
    return in_range(ncid) ? files[ncid].path : 0;
}

int64_t pnetcdf_request_add(int ncid, int id, struct request request)
{
    struct pending *pending = in_range(ncid) ? malloc(sizeof *pending) : NULL;

    request.number = ++last_request;
    if (pending) {
        /* A request whose id the program did not take gets a key that no id has. */
        id = id == NC_REQ_NULL ? INT_MIN + request.number % INT_MAX : id;
        *pending = (struct pending){.id = id, .request = request};
        HASH_ADD_INT(files[ncid].pending, id, pending);
    }
    if (!pending || !pending->hh.tbl) {
        free(pending);
        sonde_rec_lose(1);
    }
    return request.number;
}

static void finish(struct rec_call call, struct file *file, struct pending *pending,
                   enum request_end end)
{
    static struct rec_kind done = {"done", LAYER_PNETCDF, NOTE_DONE, TRAIT_NOTE | TRAIT_INSTANT,
                                   .enter = {FIELD_REQUEST, FIELD_ORIGIN, FIELD_ORIGIN_SITE,
                                             FIELD_PATH, FIELD_OBJECT, FIELD_BYTES,
                                             FIELD_CANCELLED}};
    const struct request *r = &pending->request;

    sonde_rec_note(call, &done,
                   REC_VALUES(r->number, r->origin, r->origin_site, file->path, r->object,
                              end == REQUEST_DONE ? r->bytes : 0, end == REQUEST_CANCELLED));
    HASH_DEL(file->pending, pending);
    free(pending);
}

void pnetcdf_request_finish(struct rec_call call, int ncid, int id, enum request_end end)
{
    struct pending *pending = NULL;

    if (in_range(ncid))
        HASH_FIND_INT(files[ncid].pending, &id, pending);
    if (pending)
        finish(call, &files[ncid], pending, end);
}

void pnetcdf_requests_finish_all(struct rec_call call, int ncid, int which, enum request_end end)
{
    struct pending *pending, *next;

    if (!in_range(ncid))
        return;
    HASH_ITER(hh, files[ncid].pending, pending, next)
    {
        if (which == NC_REQ_ALL || pending->request.reads == (which == NC_GET_REQ_ALL))
            finish(call, &files[ncid], pending, end);
    }
}
