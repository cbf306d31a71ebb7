/* series.h - lists of timed records in an archive, each under a key, to be read by time.
 *
 * Records come roughly in order of time. They are encoded alike in the archive and for the page:
 * the signed time since the previous record's start, the signed length, and the values. */
#pragma once
#include "view/index/archive.h"

enum { RECORD_VALUES_MAX = 6 };

/* An end may be before its start, where clocks disagree. Values are not negative. */
struct record {
    int64_t start, end;
    uint64_t values[RECORD_VALUES_MAX];
};

struct record_writer {
    GString *out;
    unsigned value_count;
    int64_t previous_start;
};

void record_write(struct record_writer *writer, const struct record *record);

/* Writes any number of series at once, within a fixed amount of memory for records. */
struct series *series_new(struct archive *archive, unsigned value_count);
void series_add(struct series *series, uint64_t key, const struct record *record);
void series_finish(struct series *series);

/* The records of one series that overlap a range of time. */
struct series_range {
    struct archive *archive;
    uint64_t key;
    unsigned value_count;
    int64_t from, to;
};

typedef void record_visitor(void *state, const struct record *record);

void series_visit(const struct series_range *range, record_visitor *visit, void *state);
/* How many records that would read; at least as many as it would visit. */
size_t series_cost(const struct series_range *range);
