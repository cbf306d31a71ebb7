/* clog2_legend.h - gives calls the ids, descriptions and payloads of an MPE log. */
#pragma once
#include "clog2/writer.h"
#include "read/call.h"

/* Jumpshot's converter closes the oldest open start of a state. So a state that begins inside
 * itself gets other ids, with the same name, at each of this many levels. */
enum { CLOG2_LEVELS = 64 };

struct clog2_legend *clog2_legend_new(struct clog2_writer *writer);
void clog2_legend_free(struct clog2_legend *legend);

/* What the call is drawn as. Gives `event` its type and payload. */
struct clog2_category *clog2_classify(struct clog2_legend *legend, const struct call *call,
                                      struct clog2_record *event);
/* The id of an event or of a state's start, which its final id follows. The first time, it is
 * described in the log, at the time and place of `event`. */
int32_t clog2_id(struct clog2_legend *legend, struct clog2_category *category, int level,
                 const struct clog2_record *event);
