#include "intercept/pnetcdf/files.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

struct pending {
    int id;
    struct request request;
    TAILQ_ENTRY(pending) link;
};

struct file {
    int64_t path;
    void *by_id; /* a tsearch tree of the pending requests */
    TAILQ_HEAD(, pending) in_order;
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

static int compare_ids(const void *left, const void *right)
{
    const struct pending *a = left, *b = right;

    return (a->id > b->id) - (a->id < b->id);
}

static bool enlist(struct file *file, struct pending *pending)
{
    if (!file->by_id)
        TAILQ_INIT(&file->in_order);
    struct pending **node = tsearch(pending, &file->by_id, compare_ids);

    if (!node || *node != pending)
        return false;
    TAILQ_INSERT_TAIL(&file->in_order, pending, link);
    return true;
}

int64_t pnetcdf_request_add(int ncid, int id, struct request request)
{
    struct pending *pending = in_range(ncid) ? malloc(sizeof *pending) : NULL;

    request.number = ++last_request;
    if (pending) {
        /* A request whose id the program did not take gets a key that no id has. */
        id = id == NC_REQ_NULL ? INT_MIN + request.number % INT_MAX : id;
        *pending = (struct pending){.id = id, .request = request};
    }
    if (!pending || !enlist(&files[ncid], pending)) {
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
    tdelete(pending, &file->by_id, compare_ids);
    TAILQ_REMOVE(&file->in_order, pending, link);
    free(pending);
}

void pnetcdf_request_finish(struct rec_call call, int ncid, int id, enum request_end end)
{
    struct pending wanted = {.id = id};
    struct pending **node = in_range(ncid) ? tfind(&wanted, &files[ncid].by_id, compare_ids) : NULL;

    if (node)
        finish(call, &files[ncid], *node, end);
}

void pnetcdf_requests_finish_all(struct rec_call call, int ncid, int which, enum request_end end)
{
    if (!in_range(ncid))
        return;
    for (struct pending *pending = TAILQ_FIRST(&files[ncid].in_order), *next; pending;
         pending = next) {
        next = TAILQ_NEXT(pending, link);
        if (which == NC_REQ_ALL || pending->request.reads == (which == NC_GET_REQ_ALL))
            finish(call, &files[ncid], pending, end);
    }
}
