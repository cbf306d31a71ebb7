/* Any bytes as a CLOG2 file: the import refuses them or writes a trace. */
#include <stdint.h>

#include "clog2/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct clog2_source source = {"fuzzed.clog2", data, size, 0};
    struct clog2_imported result;
    g_autoptr(GError) error = NULL;
    FILE *trace = fopen("/dev/null", "we");

    g_assert(clog2_import(&source, trace, &result, &error) == !error);
    fclose(trace);
    return 0;
}
