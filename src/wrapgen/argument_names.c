#include "wrapgen/argument_names.h"

#include <string.h>

#include "wrapgen/source.h"

enum { MAX_COUNT = 100000 };

/* A prototype file has one item a line. */
struct items {
    char **next;
    struct place place;
};

static const char *read_item(struct items *items, GError **error)
{
    if (!*items->next) {
        fail_at(error, items->place, "the prototype file ends before its last function does");
        return NULL;
    }
    items->place.line++;
    return g_strstrip(*items->next++);
}

static bool read_count(struct items *items, guint64 *count, GError **error)
{
    const char *item = read_item(items, error);

    return item && (g_ascii_string_to_unsigned(item, 10, 0, MAX_COUNT, count, NULL) ||
                    fail_at(error, items->place, "a count belongs here, not '%s'", item));
}

/* Return type, name and count; then each argument's type prefix, name and type suffix. */
static bool read_prototype(struct items *items, struct header *header, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const char *name = read_item(items, error) ? read_item(items, error) : NULL;
    guint64 count;

    if (!name || !read_count(items, &count, error))
        return false;
    for (guint64 i = 0; i < 3 * count; i++) {
        const char *item = read_item(items, error);

        if (!item)
            return false;
        if (i % 3 == 1)
            g_strv_builder_add(names, item);
    }
    struct function *function = header_find(header, name);

    if (function && !function->old_names)
        function->old_names = g_strv_builder_end(names);
    return true;
}

bool argument_names_load(struct header *header, const char *path, GError **error)
{
    g_autofree char *text = source_read(path, error);

    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    struct items items = {lines, {path, 0}};
    guint64 count;

    if (!read_count(&items, &count, error))
        return false;
    while (count--) {
        if (!read_prototype(&items, header, error))
            return false;
    }
    return true;
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);

    for (const char *at = words; length && (at = strstr(at, word)); at += length) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

static const struct parameter *find_in_header(const struct function *function, const char *names)
{
    for (guint i = 0; i < function->parameters->len; i++) {
        if (has_word(names, function_parameter(function, i)->name))
            return function_parameter(function, i);
    }
    return NULL;
}

const struct parameter *argument_named(const struct function *function, const char *name)
{
    char *const *old_names = function->old_names;
    const char *short_name = strchr(function->name, '_') + 1;

    for (guint i = 0; old_names && old_names[i] && i < function->parameters->len; i++) {
        if (!strcmp(old_names[i], name))
            return function_parameter(function, i);
    }
    const struct parameter *found = find_in_header(function, name);

    for (const struct synonyms *row = argument_synonyms; !found && row->names; row++) {
        if (has_word(row->names, name) && has_word(row->functions, short_name))
            found = find_in_header(function, row->names);
    }
    return found;
}
