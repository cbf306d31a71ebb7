#include "read/site.h"

#include <inttypes.h>

#include "read/private.h"
#include "read/site/binary.h"
#include "read/site/lines.h"
#include "read/site/symbols.h"

/* What can still be learned of a module. */
struct known_module {
    struct binary binary;
    struct lines *lines;
    GArray *symbols;
};

struct site_names {
    GMutex lock; /* libdw is not thread-safe */
    GHashTable *modules, *sources;
    GStringChunk *texts;
};

static void free_module(void *data)
{
    struct known_module *known = data;

    lines_free(known->lines);
    g_array_unref(known->symbols);
    binary_close(&known->binary);
    g_free(known);
}

struct site_names *site_names_new(void)
{
    struct site_names *names = g_new0(struct site_names, 1);

    g_mutex_init(&names->lock);
    names->modules = g_hash_table_new_full(NULL, NULL, NULL, free_module);
    names->sources = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    names->texts = g_string_chunk_new(4096);
    return names;
}

void site_names_free(struct site_names *names)
{
    g_hash_table_unref(names->modules);
    g_hash_table_unref(names->sources);
    g_string_chunk_free(names->texts);
    g_mutex_clear(&names->lock);
    g_free(names);
}

static struct known_module *know_module(const struct run *run, const struct module *module)
{
    struct site_names *names = run->data->site_names;
    struct known_module *known = g_hash_table_lookup(names->modules, module);

    if (known)
        return known;
    known = g_new0(struct known_module, 1);
    const char *problem = binary_open(&known->binary, module);
    if (problem)
        problems_add(&run->data->problems, "%s %s, so its source lines are unknown", module->path,
                     problem);
    known->lines = lines_open(known->binary.debug ? known->binary.debug : known->binary.code);
    known->symbols = symbols_read(&known->binary);
    g_hash_table_insert(names->modules, (void *)module, known);
    return known;
}

/* Frees `text`, which may be NULL. */
static const char *keep(struct site_names *names, char *text)
{
    const char *kept = text ? g_string_chunk_insert_const(names->texts, text) : NULL;

    g_free(text);
    return kept;
}

static struct site_source look_up_address(const struct run *run, const struct site *site)
{
    struct site_names *names = run->data->site_names;
    const struct known_module *known = know_module(run, site->module);
    uint64_t call = site->address - 1; /* the return address may be on the next line */
    struct source_line found = lines_find(known->lines, call);

    if (!found.function)
        found.function = symbols_find(known->symbols, call);
    return (struct site_source){.file = keep(names, found.file),
                                .line = found.line,
                                .function = keep(names, found.function)};
}

static char *describe(const struct site *site, const struct site_source *source)
{
    if (!source->file && source->function)
        return g_strdup(source->function);
    if (!source->file && !site->module)
        return g_strdup("?");
    g_autofree char *base = g_path_get_basename(source->file ? source->file : site->module->path);
    return source->file ? g_strdup_printf("%s:%" PRId64, base, source->line)
                        : g_strdup_printf("%s+0x%" PRIx64, base, site->address);
}

const struct site_source *site_source(const struct run *run, const struct site *site)
{
    struct site_names *names = run->data->site_names;

    if (!site)
        return NULL;
    g_mutex_lock(&names->lock);
    struct site_source *source = g_hash_table_lookup(names->sources, site);
    if (!source) {
        source = g_new(struct site_source, 1);
        *source = site->module ? look_up_address(run, site)
                               : (struct site_source){NULL, site->file, site->line, site->function};
        source->text = keep(names, describe(site, source));
        g_hash_table_insert(names->sources, (void *)site, source);
    }
    g_mutex_unlock(&names->lock);
    return source;
}

const char *site_text(const struct run *run, const struct site *site)
{
    return site ? site_source(run, site)->text : NULL;
}
