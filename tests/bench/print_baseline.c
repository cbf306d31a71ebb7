/* print-baseline FILE read|write SIZE...: the best rate, its size, and the rate at each SIZE. */
#include <stdio.h>
#include <string.h>

#include "analyze/baseline.h"

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    struct baseline *baseline = baseline_load(argv[1], &error);
    enum baseline_op op = strcmp(argv[2], "read") == 0 ? BASELINE_READ : BASELINE_WRITE;
    double size;

    if (!baseline) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }
    double best = baseline_best(baseline, op, &size);
    printf("%.12g %.12g", best, size);
    for (int i = 3; i < argc; i++)
        printf(" %.12g", baseline_rate(baseline, op, g_ascii_strtod(argv[i], NULL)));
    baseline_free(baseline);
    return 0;
}
