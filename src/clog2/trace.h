/* trace.h - writes a trace of one MPI job offline, from instants in layer `user`. All its processes
 * go into one file. Times are nanoseconds from the start. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "format/schema.h"

struct trace_facts {
    const char *command;
    int world_size;
    int64_t started; /* real time, in nanoseconds since 1970 */
    int64_t duration;
    bool complete;
};

/* A kind of instant. Its fields end with FIELD_NONE. */
struct trace_kind {
    const char *name;
    enum op op;
    unsigned traits;
    uint8_t fields[ENTER_FIELDS_MAX + 1];
};

enum { TRACE_KINDS_MAX = 4 };

/* `kinds` must outlive the trace. The error flag of `file` tells whether writing failed. */
struct trace *trace_new(FILE *file, struct trace_facts facts, const struct trace_kind *kinds,
                        unsigned kind_count);
void trace_finish(struct trace *trace);

/* A rank is part of the trace once it has been asked for. */
struct trace_rank *trace_rank(struct trace *trace, int rank);
/* Returns the id. Equal definitions are not merged. */
int64_t trace_define(struct trace_rank *rank, enum definition_tag tag, const int64_t *numbers,
                     size_t count, const void *bytes, size_t size);
/* `kind` is a position in the trace's kinds. A time before the thread's last counts as that one. */
void trace_instant(struct trace_rank *rank, uint32_t thread, unsigned kind, int64_t time,
                   const int64_t *values);
