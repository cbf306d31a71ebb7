/* For each line of samples on standard input, prints their statistics. */
#include <glib.h>
#include <stdio.h>

#include "bench/measure/statistics.h"

int main(void)
{
    g_autofree char *line = NULL;
    size_t room = 0;

    while (getline(&line, &room, stdin) > 0) {
        g_auto(GStrv) words = g_strsplit(line, " ", -1);
        int count = g_strv_length(words);
        g_autofree double *samples = g_new(double, count);

        for (int i = 0; i < count; i++)
            samples[i] = g_ascii_strtod(words[i], NULL);
        struct statistics s = statistics_of(samples, count);
        printf("%.12g %.12g %.12g %.12g %.12g %.12g %.12g\n", s.median, s.interquartile_mean, s.p95,
               s.p99, s.median_low, s.median_high, statistics_relative_error(samples, count));
    }
    return 0;
}
