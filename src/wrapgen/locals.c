#include "wrapgen/locals.h"

#include <string.h>

#include "wrapgen/argument_names.h"

static bool is_taken(const struct wrapper *wrapper, const char *name)
{
    for (guint i = 0; i < wrapper->locals->len; i++) {
        if (!strcmp(g_array_index(wrapper->locals, struct local, i).name, name))
            return true;
    }
    for (guint i = 0; i < wrapper->function->parameters->len; i++) {
        if (!strcmp(function_parameter(wrapper->function, i)->name, name))
            return true;
    }
    return !strcmp(name, RESULT_NAME);
}

/* `declarator` is split round its name, as in "*", "times", "[4]". */
static bool declare(struct expansion *expansion, struct scope *scope, struct place place,
                    const char *type, const GMatchInfo *declarator, GError **error)
{
    g_autofree char *stars = g_match_info_fetch_named(declarator, "stars");
    g_autofree char *wanted = g_match_info_fetch_named(declarator, "name");
    g_autofree char *sizes = g_match_info_fetch_named(declarator, "sizes");
    g_autofree char *name = g_strdup(wanted);

    for (int suffix = 1; is_taken(scope->wrapper, name); suffix++) {
        g_free(name);
        name = g_strdup_printf("%s%d", wanted, suffix);
    }
    if (argument_named(scope->function, wanted))
        expansion_warn(expansion, place, "the local %s hides an argument of that name", wanted);

    g_autofree char *declaration = g_strconcat(type, " ", stars, name, sizes, NULL);
    struct local local = {g_string_chunk_insert(expansion->strings, name),
                          g_string_chunk_insert(expansion->strings, declaration), place};
    size_t earlier = scope->wrapper->locals->len;

    g_array_append_val(scope->wrapper->locals, local);
    scope_bind(scope, wanted, value_of(g_strdup(name)));
    return expansion_spend(expansion, strlen(declaration) + earlier * earlier, place, error);
}

/* {{vardecl TYPE a, *b, c[4]}}: only the first declarator has the type before it. */
static bool declare_all(struct expansion *expansion, struct scope *scope, const struct node *macro,
                        GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(?<type>[\\w\\s:]*?)\\s*(?<stars>(\\*[\\s*]*)?)"
                    "\\b(?<name>[A-Za-z_]\\w*)\\s*(?<sizes>(\\[.*\\])?)[\\s;]*$",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    const char *start = strstr(macro->text, macro->name) + strlen(macro->name);
    g_autofree char *list = g_strndup(start, strlen(start) - strlen("}}"));
    g_auto(GStrv) declarators = g_strsplit(g_strdelimit(list, "\n", ' '), ",", 0);
    g_autofree char *type = NULL;

    for (char **text = declarators; *text; text++) {
        g_autoptr(GMatchInfo) declarator = NULL;
        bool matches = g_regex_match(form, g_strstrip(*text), 0, &declarator);
        g_autofree char *own_type = matches ? g_match_info_fetch_named(declarator, "type") : NULL;

        if (!matches || (*own_type != '\0') != (text == declarators))
            return fail_at(error, macro->place,
                           "{{vardecl}} cannot declare '%s': its form is TYPE a, *b, c[4], "
                           "without initialisers",
                           *text);
        if (!type)
            type = g_steal_pointer(&own_type);
        if (!declare(expansion, scope, macro->place, type, declarator, error))
            return false;
    }
    return type || fail_at(error, macro->place, "{{vardecl}} needs a type and a name");
}

bool locals_declare(struct expansion *expansion, struct scope *scope, const struct node *layer,
                    GError **error)
{
    for (const struct node *block = layer; block; block = block->otherwise) {
        for (guint i = 0; i < block->body->len; i++) {
            const struct node *node = block->body->pdata[i];

            if (node->kind == NODE_BLOCK && !locals_declare(expansion, scope, node, error))
                return false;
            if (node->kind == NODE_MACRO && !strcmp(node->name, "vardecl") &&
                !declare_all(expansion, scope, node, error))
                return false;
        }
    }
    return true;
}
