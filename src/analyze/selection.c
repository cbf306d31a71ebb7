#include "analyze/selection.h"

#include <string.h>

#include "util/error.h"

static bool parse_rank(char *text, int *rank)
{
    guint64 value = 0;
    bool valid = g_ascii_string_to_unsigned(g_strstrip(text), 10, 0, INT_MAX, &value, NULL);

    *rank = (int)value;
    return valid;
}

static bool parse_range(const char *text, struct rank_range *range)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);

    if (!ends[0] || !parse_rank(ends[0], &range->first))
        return false;
    range->last = range->first;
    return !ends[1] || (parse_rank(ends[1], &range->last) && range->first <= range->last);
}

bool selection_add_ranks(struct selection *selection, const char *list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);

    if (!selection->ranks)
        selection->ranks = g_array_new(FALSE, FALSE, sizeof(struct rank_range));
    for (char **item = items; item == items || *item; item++) {
        struct rank_range range;

        if (!*item || !parse_range(*item, &range))
            return fail(error, "'%s' is not a list of ranks such as 0,4-7", list);
        g_array_append_val(selection->ranks, range);
    }
    return true;
}

static unsigned layer_bit(const char *name)
{
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        if (!g_ascii_strcasecmp(name, layer_names[layer]))
            return LAYER_BIT(layer);
    }
    return 0;
}

bool selection_add_layers(struct selection *selection, const char *list, GError **error)
{
#define AS_WORD(symbol, name) " " name
    g_auto(GStrv) items = g_strsplit(list, ",", -1);

    if (selection->layers == ALL_LAYERS)
        selection->layers = 0;
    for (char **item = items; item == items || *item; item++) {
        const char *name = *item ? g_strstrip(*item) : "";

        if (!layer_bit(name))
            return fail(error, "no layer is called '%s'; there are" LAYERS(AS_WORD), name);
        selection->layers |= layer_bit(name);
    }
    return true;
}

static void add_pattern(GPtrArray **patterns, char *pattern)
{
    if (!*patterns)
        *patterns = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(*patterns, pattern);
}

void selection_add_path(struct selection *selection, const char *pattern)
{
    if (pattern[0] == '*')
        add_pattern(&selection->paths, g_strdup(pattern));
    else if (strchr(pattern, '/') || !strcmp(pattern, ".") || !strcmp(pattern, ".."))
        add_pattern(&selection->paths, g_canonicalize_filename(pattern, NULL));
    else
        add_pattern(&selection->paths, g_strconcat("*/", pattern, NULL));
}

void selection_add_name(struct selection *selection, const char *pattern)
{
    add_pattern(&selection->names, g_strdup(pattern));
}

void selection_clear(struct selection *selection)
{
    g_clear_pointer(&selection->ranks, g_array_unref);
    g_clear_pointer(&selection->paths, g_ptr_array_unref);
    g_clear_pointer(&selection->names, g_ptr_array_unref);
}

bool selection_has_process(const struct selection *selection, const struct process *process)
{
    if (!selection->ranks)
        return true;
    for (guint i = 0; i < selection->ranks->len; i++) {
        struct rank_range range = g_array_index(selection->ranks, struct rank_range, i);

        if (range.first <= process->owner_rank && process->owner_rank <= range.last)
            return true;
    }
    return false;
}
