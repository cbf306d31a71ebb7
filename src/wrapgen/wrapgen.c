/* wrapgen.c - reads the generator's inputs. */
#include "wrapgen/wrapgen.h"

#include <string.h>

#include "wrapgen/argument_names.h"

typedef struct header Header;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Header, header_free)

static GStrv preprocessor_command(const char *compiler, char **include_folders, GError **error)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(compiler, NULL, &words, error)) {
        g_prefix_error(error, "the compiler '%s' is no command: ", compiler);
        return NULL;
    }
    for (char **word = words; *word; word++)
        g_strv_builder_add(command, *word);
    for (char **folder = include_folders; folder && *folder; folder++) {
        g_autofree char *option = g_strconcat("-I", *folder, NULL);

        g_strv_builder_add(command, option);
    }
    g_strv_builder_add(command, "-E");
    g_strv_builder_add(command, "-include");
    g_strv_builder_add(command, "mpi.h");
    g_strv_builder_add(command, "-xc");
    g_strv_builder_add(command, "/dev/null");
    return g_strv_builder_end(command);
}

/* The compiler's own messages go to standard error. */
static char *preprocess(const struct wrapgen_options *options, GError **error)
{
    const char *compiler = options->compiler ? options->compiler : "mpicc";
    g_auto(GStrv) command = preprocessor_command(compiler, options->include_folders, error);
    g_autofree char *text = NULL;
    int status;

    if (!command)
        return NULL;
    if (g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text, NULL, &status,
                     error) &&
        g_spawn_check_exit_status(status, error))
        return g_steal_pointer(&text);
    g_prefix_error(error, "cannot read mpi.h with %s (-c names another compiler): ", compiler);
    return NULL;
}

static struct header *load_header(const struct wrapgen_options *options, GError **error)
{
    g_autoptr(Header) header = header_new();
    g_autofree char *text =
        options->header ? source_read(options->header, error) : preprocess(options, error);

    if (!text)
        return NULL;
    header_parse(header, text, false);
    if (header->functions->len == 0) {
        fail(error, "%s declares no MPI function", options->header ? options->header : "mpi.h");
        return NULL;
    }
    for (char **path = options->other_headers; path && *path; path++) {
        g_autofree char *other = source_read(*path, error);

        if (!other)
            return NULL;
        header_parse(header, other, true);
    }
    if (options->prototype_file && !argument_names_load(header, options->prototype_file, error))
        return NULL;
    return g_steal_pointer(&header);
}

static GPtrArray *load_templates(const struct wrapgen_options *options, GError **error)
{
    g_autoptr(GPtrArray) templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);

    for (char **path = options->templates; *path; path++) {
        g_autofree char *text = source_read(*path, error);

        if (!text)
            return NULL;
        enum dialect dialect =
            options->force_dialect ? options->dialect : template_dialect(text, options->dialect);
        struct template *template = template_parse(*path, text, dialect, !options->not_c, error);

        if (!template)
            return NULL;
        g_ptr_array_add(templates, template);
    }
    return g_steal_pointer(&templates);
}

char *wrapgen_generate(const struct wrapgen_options *options, GError **error)
{
    g_autoptr(GPtrArray) templates = load_templates(options, error);
    g_auto(GStrv) limit = NULL;

    if (!templates)
        return NULL;
    if (options->function_file) {
        g_autofree char *names = source_read(options->function_file, error);

        if (!names)
            return NULL;
        limit = source_words(names);
    }
    g_autoptr(Header) header = load_header(options, error);

    return header ? wrapgen_expand(options, header, templates, limit, error) : NULL;
}

char *wrapgen_list(const struct wrapgen_options *options, GError **error)
{
    g_autoptr(Header) header = load_header(options, error);

    if (!header)
        return NULL;
    GString *text = g_string_new("");

    for (guint i = 0; i < header->functions->len; i++) {
        const struct function *function = header->functions->pdata[i];
        g_autofree char *formals = function_formals(function);

        g_string_append_printf(text, "%s %s(%s)\n", function->return_type, function->name, formals);
    }
    return g_string_free(text, false);
}
