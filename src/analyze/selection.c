#include "analyze/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "util/error.h"

enum verdict { UNTESTED, MATCHES, DIFFERS };

struct selected {
    const struct selection *selection;
    struct cursor *cursor;
    /* Patterns are tried once for each thing. */
    uint8_t *path_verdicts, *label_verdicts, *kind_verdicts;
};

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

/* A name that holds brackets or backslashes is also found as typed. */
static bool pattern_matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_LEADING_DIR) == 0 || !strcmp(pattern, "/") ||
           (pattern[0] == '*' ? g_str_has_suffix(text, pattern + 1) : !strcmp(pattern, text));
}

static bool matches(const GPtrArray *patterns, const char *text, uint8_t *verdict)
{
    for (guint i = 0; *verdict == UNTESTED && i < patterns->len; i++) {
        if (pattern_matches(patterns->pdata[i], text))
            *verdict = MATCHES;
    }
    if (*verdict == UNTESTED)
        *verdict = DIFFERS;
    return *verdict == MATCHES;
}

static bool names_path(struct selected *selected, const struct call *call, enum field field)
{
    const struct name *path = call_name(call, field);

    return path &&
           matches(selected->selection->paths, path->text, &selected->path_verdicts[path->index]);
}

/* A call without a path of its own, such as a message inside MPI-IO, goes with its parent. */
static bool passes_paths(struct selected *selected, const struct call *call)
{
    for (const struct call *note = call->notes; note; note = note->notes) {
        if (names_path(selected, note, FIELD_PATH))
            return true;
    }
    while (call->parent && !call_value(call, FIELD_PATH, 0))
        call = call->parent;
    return names_path(selected, call, FIELD_PATH) || names_path(selected, call, FIELD_NEW_PATH);
}

static bool passes_names(struct selected *selected, const struct call *call)
{
    const GPtrArray *patterns = selected->selection->names;
    const struct name *label = call_name(call, FIELD_NAME);

    return matches(patterns, call->kind->name, &selected->kind_verdicts[call->kind->index]) ||
           (label && matches(patterns, label->text, &selected->label_verdicts[label->index]));
}

struct selected *selected_new(const struct run *run, const struct selection *selection)
{
    struct selected *selected = g_new0(struct selected, 1);

    selected->selection = selection;
    selected->path_verdicts = g_malloc0(run->names->len);
    selected->label_verdicts = g_malloc0(run->names->len);
    selected->kind_verdicts = g_malloc0(run->kinds->len);
    return selected;
}

void selected_switch(struct selected *selected, const struct process *process)
{
    const struct selection *selection = selected->selection;

    g_clear_pointer(&selected->cursor, cursor_close);
    selected->cursor = cursor_open(&process, selection_has_process(selection, process) ? 1 : 0,
                                   selection->from, selection->to);
}

struct cursor *selection_cursor(const struct run *run, const struct selection *selection,
                                int64_t from)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new();

    for (guint i = 0; i < run->processes->len; i++) {
        if (selection_has_process(selection, run->processes->pdata[i]))
            g_ptr_array_add(processes, run->processes->pdata[i]);
    }
    return cursor_open((const struct process *const *)processes->pdata, processes->len, from,
                       selection->to);
}

struct selected *selected_open(const struct run *run, const struct selection *selection)
{
    struct selected *selected = selected_new(run, selection);

    selected->cursor = selection_cursor(run, selection, selection->from);
    return selected;
}

const struct call *selected_next(struct selected *selected)
{
    const struct selection *selection = selected->selection;

    for (const struct call *call; (call = cursor_next(selected->cursor));) {
        if ((selection->layers & LAYER_BIT(call->kind->layer)) &&
            (!selection->paths || passes_paths(selected, call)) &&
            (!selection->names || passes_names(selected, call)))
            return call;
    }
    return NULL;
}

const struct cursor *selected_cursor(const struct selected *selected)
{
    return selected->cursor;
}

void selected_close(struct selected *selected)
{
    g_clear_pointer(&selected->cursor, cursor_close);
    g_free(selected->path_verdicts);
    g_free(selected->label_verdicts);
    g_free(selected->kind_verdicts);
    g_free(selected);
}
