/* files.h - open files, and the non-blocking requests that each has pending. PnetCDF lets only one
 * thread use a file at a time, so nothing here is locked. */
#pragma once
#include "intercept/pnetcdf/library.h"

enum { NC_REQ_NULL = -1, NC_REQ_ALL = -1, NC_GET_REQ_ALL = -2, NC_PUT_REQ_ALL = -3 };

struct request {
    int64_t number, origin, origin_site, object, bytes;
    bool reads;
};

enum request_end { REQUEST_DONE, REQUEST_FAILED, REQUEST_CANCELLED };

void pnetcdf_set_path(int ncid, int64_t path);
/* For FIELD_PATH; 0 if `ncid` is not open. */
int64_t pnetcdf_path(int ncid);

/* Returns the value for FIELD_REQUEST, which unlike PnetCDF's `id` is never reused. */
int64_t pnetcdf_request_add(int ncid, int id, struct request request);
/* These add a NOTE_DONE to `call` for each request. `which` is one of the NC_*REQ_ALL. */
void pnetcdf_request_finish(struct rec_call call, int ncid, int id, enum request_end end);
void pnetcdf_requests_finish_all(struct rec_call call, int ncid, int which, enum request_end end);
