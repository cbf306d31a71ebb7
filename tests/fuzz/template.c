/* Parses and expands any bytes as a wrapper template. The first byte picks dialect and options. */
#include <stdint.h>

#include "wrapgen/wrapgen.h"

static const char prototypes[] =
    "int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int, MPI_Comm comm);"
    "int MPI_Finalize(void); double MPI_Wtime(void); int MPI_Pcontrol(const int level, ...);"
    "MPI_Comm MPI_Comm_f2c(int comm); void MPIX_Nothing(int ranges[][3]);";

static void ignore_warning(const char *format, ...)
{
    (void)format;
}

static void expand(const char *text, uint8_t choices)
{
    struct wrapgen_options options = {.not_c = choices & 1,
                                      .guard = choices & 2,
                                      .fortran = choices & 4,
                                      .skip_missing = choices & 8,
                                      .warn = ignore_warning};
    enum dialect dialect =
        template_dialect(text, choices & 16 ? DIALECT_WRAPPERGEN : DIALECT_WRAP_PY);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
    struct template *template = template_parse("input.w", text, dialect, !options.not_c, &error);

    g_assert(!template != !error);
    if (!template)
        return;
    struct header *header = header_new();

    header_parse(header, prototypes, false);
    g_ptr_array_add(templates, template);
    g_autofree char *output = wrapgen_expand(&options, header, templates, NULL, &error);

    g_assert(!output != !error);
    header_free(header);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = source_normalize("input.w", (const char *)data + 1, size - 1, NULL);

    if (text)
        expand(text, data[0]);
    return 0;
}
