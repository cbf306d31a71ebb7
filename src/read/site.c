#include "read/site.h"

#include <inttypes.h>

const char *site_text(const struct run *run, const struct site *site)
{
    (void)run;
    if (!site)
        return NULL;
    g_autofree char *base = g_path_get_basename(site->module ? site->module->path : site->file);
    g_autofree char *text = site->module ? g_strdup_printf("%s+0x%" PRIx64, base, site->address)
                                         : g_strdup_printf("%s:%" PRId64, base, site->line);
    return g_intern_string(text);
}
