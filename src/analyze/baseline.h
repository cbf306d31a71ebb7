/* baseline.h - what a file system achieves, from the output of `sonde bench --json`.
 *
 * Rates are bytes per second of one process, so they compare with a file's bytes divided by the
 * seconds of its calls, summed over threads. They are 0 for an operation that was not measured. */
#pragma once
#include "util/error.h"

enum baseline_op { BASELINE_READ, BASELINE_WRITE };

struct baseline;

/* NULL, with an error that names the file and the fault, unless it holds a read or a write. */
struct baseline *baseline_load(const char *path, GError **error);
void baseline_free(struct baseline *baseline);

/* The rate with requests of this size: interpolated between measured sizes, at the smallest size's
 * time per request below them, and at the largest size's rate above them. */
double baseline_rate(const struct baseline *baseline, enum baseline_op op, double request_bytes);
/* The highest rate at any size. That size goes to `request_bytes`, which may be NULL. */
double baseline_best(const struct baseline *baseline, enum baseline_op op, double *request_bytes);
