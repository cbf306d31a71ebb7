/* general_builtins.c - the macros for lists, conditions and settings, which work anywhere. */
#include "wrapgen/builtins.h"

#include <string.h>

static Value *list(const struct use *use)
{
    return use_words(use, 0);
}

static GRegex *regex_of(const struct use *use, guint index)
{
    g_autofree char *pattern = use_word(use, index);
    g_autoptr(GError) cause = NULL;
    GRegex *regex = NULL;

    if (!g_utf8_validate(pattern, -1, NULL))
        use_fail(use, "needs its regular expression in UTF-8");
    else if (!(regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause)))
        use_fail(use, "has a bad regular expression: %s", cause->message);
    return regex;
}

static Value *sub(const struct use *use)
{
    const Value *items = use->words->pdata[0];
    g_autoptr(GRegex) regex = regex_of(use, 1);
    g_autofree char *replacement = use_word(use, 2);
    g_autoptr(Value) results = value_new();

    if (!regex)
        return NULL;
    if (!g_utf8_validate(replacement, -1, NULL))
        return use_fail(use, "needs its replacement in UTF-8");
    for (guint i = 0; i < items->len; i++) {
        g_autoptr(GError) cause = NULL;
        size_t most = (strlen(items->pdata[i]) + 1) * strlen(replacement);

        if (!expansion_spend(use->expansion, most, use->place, use->error))
            return NULL;
        char *result = g_regex_replace(regex, items->pdata[i], -1, 0, replacement, 0, &cause);

        if (!result)
            return use_fail(use, "cannot replace: %s", cause->message);
        g_ptr_array_add(results, result);
    }
    return g_steal_pointer(&results);
}

static Value *filter(const struct use *use)
{
    const Value *items = use->words->pdata[1];
    g_autoptr(GRegex) regex = regex_of(use, 0);

    if (!regex)
        return NULL;
    Value *kept = value_new();

    for (guint i = 0; i < items->len; i++) {
        if (g_regex_match(regex, items->pdata[i], 0, NULL))
            g_ptr_array_add(kept, g_strdup(items->pdata[i]));
    }
    return kept;
}

static Value *zip(const struct use *use)
{
    const Value *left = use->words->pdata[0];
    const Value *right = use->words->pdata[1];
    Value *pairs = value_new();

    for (guint i = 0; i < MIN(left->len, right->len); i++)
        g_ptr_array_add(pairs, g_strconcat(left->pdata[i], " ", right->pdata[i], NULL));
    return pairs;
}

static Value *join(const struct use *use)
{
    g_autofree char *separator = use_word(use, 0);
    g_autoptr(Value) items = use_words(use, 1);

    if (!expansion_spend(use->expansion, items->len * strlen(separator), use->place, use->error))
        return NULL;
    return value_of(value_join(items, separator));
}

static Value *change_case(const struct use *use)
{
    g_autofree char *text = use_word(use, 0);

    return value_of(strcmp(use->name, "upper") ? g_ascii_strdown(text, -1)
                                               : g_ascii_strup(text, -1));
}

static Value *def(const struct use *use)
{
    g_autofree char *name = use_word(use, 0);

    scope_bind(use->scope, name, use_words(use, 1));
    return value_new();
}

static Value *fn_num(const struct use *use)
{
    return value_of_number(use->expansion->counter++);
}

static Value *file_number(const struct use *use)
{
    return value_of_number(use->expansion->file_number);
}

static Value *fn_count(const struct use *use)
{
    return value_of_number(use->expansion->header->functions->len);
}

static Value *declared(const struct use *use)
{
    g_autofree char *name = use_word(use, 0);
    const struct function *function = header_find(use->expansion->header, name);

    return value_of_truth(function && !function->foreign);
}

static Value *equal(const struct use *use)
{
    g_autofree char *left = use_word(use, 0);
    g_autofree char *right = use_word(use, 1);

    return value_of_truth(!strcmp(left, right));
}

static guint count_holding(const struct use *use)
{
    guint count = 0;

    for (guint i = 0; i < use->words->len; i++)
        count += value_holds(use->words->pdata[i]);
    return count;
}

static Value *all_hold(const struct use *use)
{
    return value_of_truth(count_holding(use) == use->words->len);
}

static Value *any_holds(const struct use *use)
{
    return value_of_truth(count_holding(use) > 0);
}

static Value *none_holds(const struct use *use)
{
    return value_of_truth(count_holding(use) == 0);
}

static Value *set_naming(const struct use *use, const char **setting)
{
    g_autoptr(Value) words = use_words(use, 0);
    g_autofree char *text = value_join(words, " ");

    if (use->scope->wrapper)
        return use_fail(use, "belongs before the wrapper, not in it");
    *setting = g_string_chunk_insert(use->expansion->strings, text);
    return value_new();
}

static Value *wrapper_linkage(const struct use *use)
{
    return set_naming(use, &use->expansion->naming.linkage);
}

static Value *wrapper_name(const struct use *use)
{
    return set_naming(use, &use->expansion->naming.name);
}

static Value *wrapper_callee(const struct use *use)
{
    return set_naming(use, &use->expansion->naming.callee);
}

static Value *skip_missing(const struct use *use)
{
    use->expansion->skip_missing = true;
    return value_new();
}

static Value *error(const struct use *use)
{
    g_autoptr(Value) words = use_words(use, 0);
    g_autofree char *message = value_join(words, " ");

    return use_fail(use, "%s", message);
}

const struct builtin general_builtins[] = {
    {"list", list, 0, ANY_NUMBER},
    {"sub", sub, 3, 3},
    {"filter", filter, 2, 2},
    {"zip", zip, 2, 2},
    {"join", join, 1, ANY_NUMBER},
    {"lower", change_case, 1, 1},
    {"upper", change_case, 1, 1},
    {"def", def, 2, ANY_NUMBER},
    {"fn_num", fn_num, 0, 0},
    {"fileno", file_number, 0, 0},
    {"fn_count", fn_count, 0, 0},
    {"declared", declared, 1, 1},
    {"equal", equal, 2, 2},
    {"and", all_hold, 1, ANY_NUMBER},
    {"or", any_holds, 1, ANY_NUMBER},
    {"not", none_holds, 1, 1},
    {"wrapper_linkage", wrapper_linkage, 0, ANY_NUMBER},
    {"wrapper_name", wrapper_name, 1, 1},
    {"wrapper_callee", wrapper_callee, 1, ANY_NUMBER},
    {"skip_missing", skip_missing, 0, 0},
    {"error", error, 1, ANY_NUMBER},
    {NULL, NULL, 0, 0},
};
