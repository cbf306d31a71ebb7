#include "bench/measure/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static double mean_of(const double *values, int count)
{
    double sum = 0;

    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum / count;
}

static double percentile(const double *sorted, int count, int percent)
{
    return sorted[(count * percent + 99) / 100 - 1];
}

/* The largest k for which the k-th smallest and the k-th largest sample enclose the true median
 * 95% of the time, whatever the distribution; 0 if there is none. */
static int confidence_rank(int count)
{
    double below = 0;

    for (int k = 0;; k++) {
        below += exp(lgamma(count + 1) - lgamma(k + 1) - lgamma(count - k + 1) - count * M_LN2);
        if (below > 0.025)
            return k;
    }
}

struct statistics statistics_of(const double *samples, int count)
{
    g_autofree double *sorted = g_memdup2(samples, count * sizeof *samples);
    int quarter = count / 4, k = confidence_rank(count);

    qsort(sorted, count, sizeof *sorted, ascending);
    return (struct statistics){
        .median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
        .interquartile_mean = mean_of(sorted + quarter, count - 2 * quarter),
        .mean = mean_of(sorted, count),
        .minimum = sorted[0],
        .p95 = percentile(sorted, count, 95),
        .p99 = percentile(sorted, count, 99),
        .maximum = sorted[count - 1],
        .median_low = k ? sorted[k - 1] : NAN,
        .median_high = k ? sorted[count - k] : NAN,
    };
}

double statistics_relative_error(const double *samples, int count)
{
    if (count < 2)
        return NAN;
    double mean = mean_of(samples, count), squares = 0, neighbours = 0;
    for (int i = 0; i < count; i++) {
        squares += (samples[i] - mean) * (samples[i] - mean);
        if (i > 0)
            neighbours += (samples[i] - mean) * (samples[i - 1] - mean);
    }
    if (squares == 0)
        return 0;
    double correlation = fmax(neighbours / squares, 0);
    double independent_samples = count * (1 - correlation) / (1 + correlation);
    return sqrt(squares / (count - 1) / independent_samples) / mean;
}
