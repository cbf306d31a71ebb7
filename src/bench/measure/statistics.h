/* statistics.h - what is reported of a row's samples, which come in the order of measurement. */
#pragma once

struct statistics {
    double median, interquartile_mean, mean, minimum, p95, p99, maximum;
    double median_low, median_high; /* the 95% confidence interval; NAN below 6 samples */
};

/* `count` is at least 1. */
struct statistics statistics_of(const double *samples, int count);
/* The standard error of the mean over the mean, widened where consecutive samples are correlated,
 * as caches make them. NAN below 2 samples. */
double statistics_relative_error(const double *samples, int count);
