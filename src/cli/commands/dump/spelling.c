#include "spelling.h"

#include <stdlib.h>
#include <string.h>

#include "analyze/describe.h"
#include "read/site.h"
#include "util/text.h"

struct spelling {
    const struct run *run;
    enum style style;
    GPtrArray *strings; /* owns every result */
    const GString *nothing;
    const GString **names, **sites, **kinds; /* by index */
    GString *(*keys)[VALUES_MAX];            /* by kind */
    const GString ***references;             /* by process and id */
};

static GString *keep(struct spelling *spelling, const char *text)
{
    GString *string = g_string_new(text);

    g_ptr_array_add(spelling->strings, string);
    return string;
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

static GString *keep_word(struct spelling *spelling, const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *word = keep(spelling, printable);

    if (word->len == 0 || strpbrk(word->str, " \"")) {
        g_string_replace(word, "\"", "\\\"", 0);
        g_string_prepend_c(word, '"');
        g_string_append_c(word, '"');
    }
    return word;
}

/* Takes over `value`. */
static const GString *spell_json(struct spelling *spelling, json_t *value)
{
    json_auto_t *owned = value;
    g_autofree char *json = text_of_json(owned, JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    const char *text = json_is_string(owned) ? json_string_value(owned) : json;

    if (spelling->style == STYLE_JSON)
        return keep(spelling, json);
    if (spelling->style == STYLE_CELL) {
        g_autofree char *cell = text_csv(json_is_null(owned) ? "" : text);
        return keep(spelling, cell);
    }
    GString *word = json_is_string(owned) ? keep_word(spelling, text) : keep(spelling, json);
    if (spelling->style == STYLE_IN_CELL)
        g_string_replace(word, "\"", "\"\"", 0);
    return word;
}

const GString *spell_text(struct spelling *spelling, const char *text)
{
    return spell_json(spelling, text_json(text));
}

void spelling_drop_last(struct spelling *spelling)
{
    g_ptr_array_remove_index(spelling->strings, spelling->strings->len - 1);
}

struct spelling *spelling_new(const struct run *run, enum style style)
{
    struct spelling *spelling = g_new0(struct spelling, 1);

    spelling->run = run;
    spelling->style = style;
    spelling->strings = g_ptr_array_new_with_free_func(free_string);
    spelling->nothing = spell_text(spelling, NULL);
    spelling->names = g_new0(const GString *, run->names->len);
    spelling->sites = g_new0(const GString *, run->sites->len);
    spelling->kinds = g_new0(const GString *, run->kinds->len);
    spelling->keys = g_malloc0_n(run->kinds->len, sizeof *spelling->keys);
    spelling->references = g_new0(const GString **, run->processes->len);
    return spelling;
}

void spelling_free(struct spelling *spelling)
{
    for (guint i = 0; i < spelling->run->processes->len; i++)
        g_free(spelling->references[i]);
    g_free(spelling->references);
    g_free(spelling->keys);
    g_free(spelling->kinds);
    g_free(spelling->sites);
    g_free(spelling->names);
    g_ptr_array_unref(spelling->strings);
    g_free(spelling);
}

const GString *spell_site(struct spelling *spelling, const struct site *site)
{
    if (!site)
        return spelling->nothing;
    if (!spelling->sites[site->index])
        spelling->sites[site->index] = spell_text(spelling, site_text(spelling->run, site));
    return spelling->sites[site->index];
}

const GString *spell_kind(struct spelling *spelling, const struct kind *kind)
{
    if (!spelling->kinds[kind->index])
        spelling->kinds[kind->index] = spell_text(spelling, kind->name);
    return spelling->kinds[kind->index];
}

/* A field of a later version may have any name, also one that a line already uses. */
static GString *make_key(struct spelling *spelling, const struct kind_field *field)
{
    static const char *const taken[] = {"rank",  "pid", "thread", "name",  "layer", "depth",
                                        "start", "end", "site",   "notes", "polls", NULL};
    g_autofree char *name =
        g_strconcat(g_strv_contains(taken, field->name) ? "field_" : "", field->name, NULL);
    GString *key = keep(spelling, "");

    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_string_printf(key, spelling->style == STYLE_JSON ? ",\"%s\":" : " %s=", name);
    return key;
}

GString *const *spell_keys(struct spelling *spelling, const struct kind *kind)
{
    GString **keys = spelling->keys[kind->index];

    if (!keys[0]) {
        for (int i = 0; i < kind->field_count; i++)
            keys[i] = make_key(spelling, &kind->fields[i]);
    }
    return keys;
}

static const GString *spell_new_reference(struct spelling *spelling, const struct process *process,
                                          int64_t id)
{
    const struct name *name = process_name(process, id);

    if (!name)
        return spell_json(spelling, describe_reference(process, id));
    if (!spelling->names[name->index])
        spelling->names[name->index] = spell_text(spelling, name->text);
    return spelling->names[name->index];
}

const GString *spell_reference(struct spelling *spelling, const struct process *process, int64_t id)
{
    const GString ***known = &spelling->references[process->index];
    int64_t limit = process_id_limit(process);

    if (id <= 0 || id >= limit)
        return spelling->nothing;
    if (!*known)
        *known = g_new0(const GString *, limit);
    if (!(*known)[id])
        (*known)[id] = spell_new_reference(spelling, process, id);
    return (*known)[id];
}
