#include "wrapgen/wrappers.h"

#include <string.h>

#include "wrapgen/selection.h"
#include "wrapgen/writer.h"

enum { MAX_LAYERS = 1000 };

static const struct place generated = {NULL, 0};

static const char preamble[] =
#include "preamble.inc"
    ;
static const char guard_support[] =
#include "guard.inc"
    ;
static const char fortran_support[] =
#include "fortran.inc"
    ;

/* A wrapper that is being written. */
struct definition {
    struct expansion *expansion;
    struct writer *writer;
    const struct wrapper *wrapper;
    const char *call; /* PMPI_Barrier(comm) */
    bool returns;
};

bool layer_calls(const GArray *pieces)
{
    for (guint i = 0; i < pieces->len; i++) {
        if (g_array_index(pieces, struct piece, i).kind == PIECE_CALL)
            return true;
    }
    return false;
}

static char *fill_in(const char *pattern, const struct function *function)
{
    GString *text = g_string_new(pattern);

    g_string_replace(text, "%s", function->name, 0);
    return g_string_free(text, false);
}

static bool write_layer(const struct definition *definition, guint depth, GError **error);

/* Always one statement, so that it may be the branch of an `if`. */
static bool write_call(const struct definition *definition, guint depth, struct place place,
                       GError **error)
{
    struct writer *writer = definition->writer;

    if (depth == definition->wrapper->layers->len) {
        writer_print(writer, place, "%s%s;", definition->returns ? RESULT_NAME " = " : "",
                     definition->call);
        return expansion_spend(definition->expansion, strlen(definition->call), place, error);
    }
    writer_add(writer, place, "{\n");
    if (!write_layer(definition, depth, error))
        return false;
    writer_add(writer, place, "    }");
    return true;
}

static bool write_layer(const struct definition *definition, guint depth, GError **error)
{
    const GArray *pieces = definition->wrapper->layers->pdata[depth];

    for (guint i = 0; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);
        size_t size = piece->text ? strlen(piece->text) : 0;

        if (!expansion_spend(definition->expansion, size, piece->place, error))
            return false;
        if (piece->kind == PIECE_TEXT)
            writer_add(definition->writer, piece->place, piece->text);
        else if (!write_call(definition, depth + 1, piece->place, error))
            return false;
    }
    writer_end_line(definition->writer);
    return true;
}

static bool reaches_call(const struct wrapper *wrapper)
{
    for (guint i = 0; i < wrapper->layers->len; i++) {
        if (!layer_calls(wrapper->layers->pdata[i]))
            return false;
    }
    return true;
}

static void write_variables(const struct definition *definition)
{
    const struct wrapper *wrapper = definition->wrapper;
    const struct function *function = wrapper->function;
    struct writer *writer = definition->writer;

    if (definition->returns)
        writer_print(writer, wrapper->place, "    %s " RESULT_NAME " = 0;\n",
                     function->return_type);
    for (guint i = 0; i < wrapper->locals->len; i++) {
        const struct local *local = &g_array_index(wrapper->locals, struct local, i);

        writer_print(writer, local->place, "    %s; (void)%s;\n", local->declaration, local->name);
    }
    if (reaches_call(wrapper))
        return;
    for (guint i = 0; i < function->parameters->len; i++)
        writer_print(writer, wrapper->place, " (void)%s;", function_parameter(function, i)->name);
    writer_end_line(writer);
}

static bool has_preamble(const struct wrapgen_options *options)
{
    return !options->not_c && !options->no_preamble;
}

static void write_head(const struct definition *definition)
{
    const struct wrapgen_options *options = definition->expansion->options;
    const struct wrapper *wrapper = definition->wrapper;
    const struct function *function = wrapper->function;
    struct writer *writer = definition->writer;
    g_autofree char *name = fill_in(wrapper->naming.name, function);
    g_autofree char *formals = function_formals(function);
    const char *linkage = wrapper->naming.linkage;

    writer_end_line(writer);
    if (!linkage)
        linkage = has_preamble(options) ? "WRAPGEN_EXPORT" : "";
    /* MPICH declares its handle converters and then defines them as macros. */
    if (!is_ordinary_function(function->name) && !strcmp(name, function->name))
        writer_print(writer, wrapper->place, "#undef %s\n", name);
    if (!function->has_pmpi && has_preamble(options))
        writer_print(writer, wrapper->place, "_EXTERN_C_ %s P%s(%s);\n", function->return_type,
                     function->name, formals);
    writer_print(writer, wrapper->place, "%s%s%s %s(%s) {\n", linkage, *linkage ? " " : "",
                 function->return_type, name, formals);
    if (options->guard)
        writer_print(writer, wrapper->place, "    WRAPGEN_GUARD(%s);\n", definition->call);
}

/* The macro is that of support/fortran.h. */
static void write_fortran_entry(struct writer *writer, const struct wrapper *wrapper)
{
    const char *name = wrapper->function->name;

    if (!strcmp(wrapper->naming.name, "%s") && is_ordinary_function(name))
        writer_print(writer, wrapper->place, "WRAPGEN_FORTRAN(%s)\n", name);
}

static bool write_wrapper(struct expansion *expansion, struct writer *writer,
                          const struct wrapper *wrapper, GError **error)
{
    g_autofree char *callee = fill_in(wrapper->naming.callee, wrapper->function);
    g_autofree char *arguments = function_arguments(wrapper->function);
    g_autofree char *call = g_strdup_printf("%s(%s)", callee, arguments);
    struct definition definition = {expansion, writer, wrapper, call,
                                    strcmp(wrapper->function->return_type, "void") != 0};

    if (wrapper->layers->len > MAX_LAYERS)
        return fail_at(error, wrapper->place, "%s has more than %d layers", wrapper->function->name,
                       MAX_LAYERS);
    write_head(&definition);
    write_variables(&definition);
    if (!write_layer(&definition, 0, error))
        return false;
    writer_add(writer, wrapper->place, definition.returns ? "return " RESULT_NAME "; }\n" : "}\n");
    if (expansion->options->fortran)
        write_fortran_entry(writer, wrapper);
    return true;
}

static bool write_all(struct expansion *expansion, struct writer *writer, const GArray *pieces,
                      GError **error)
{
    for (guint i = 0; i < pieces->len; i++) {
        const struct piece *piece = &g_array_index(pieces, struct piece, i);

        if (piece->kind == PIECE_TEXT)
            writer_add(writer, piece->place, piece->text);
        else if (!piece->wrapper->at_end && piece->wrapper->position == i &&
                 !write_wrapper(expansion, writer, piece->wrapper, error))
            return false;
    }
    for (guint i = 0; i < expansion->header->functions->len; i++) {
        const struct wrapper *wrapper = expansion->wrappers[i];

        if (wrapper && wrapper->at_end && !write_wrapper(expansion, writer, wrapper, error))
            return false;
    }
    return true;
}

char *wrappers_write(struct expansion *expansion, const GArray *pieces, GError **error)
{
    const struct wrapgen_options *options = expansion->options;
    struct writer writer = writer_new(!options->not_c && !options->no_lines);

    if (has_preamble(options))
        writer_add(&writer, generated, preamble);
    if (options->guard)
        writer_add(&writer, generated, guard_support);
    if (options->fortran)
        writer_add(&writer, generated, fortran_support);
    bool ok = write_all(expansion, &writer, pieces, error);
    g_autofree char *text = writer_finish(&writer);

    return ok ? g_steal_pointer(&text) : NULL;
}
