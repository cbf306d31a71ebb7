/* Parses any bytes as a preprocessed mpi.h. */
#include <stdint.h>

#include "wrapgen/argument_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct header *header = header_new();

    header_parse(header, text, false);
    for (guint i = 0; i < header->functions->len; i++) {
        const struct function *function = header->functions->pdata[i];

        g_assert(header_find(header, function->name) == function);
        g_free(function_formals(function));
        for (guint k = 0; k < function->parameters->len; k++)
            g_assert(argument_named(function, function_parameter(function, k)->name));
    }
    header_free(header);
    return 0;
}
