#include "wrapgen/macros.h"

#include <string.h>

#include "wrapgen/argument_names.h"
#include "wrapgen/builtins.h"

Value *value_of_truth(bool holds)
{
    return value_of_number(holds);
}

Value *value_of_number(int number)
{
    return value_of(g_strdup_printf("%d", number));
}

bool value_holds(const Value *value)
{
    g_autofree char *text = value_join(value, ", ");

    return *text && strcmp(text, "0") != 0;
}

char *use_word(const struct use *use, guint index)
{
    return value_join(use->words->pdata[index], ", ");
}

Value *use_words(const struct use *use, guint first)
{
    Value *all = value_new();

    for (guint i = first; i < use->words->len; i++) {
        const Value *word = use->words->pdata[i];

        for (guint k = 0; k < word->len; k++)
            g_ptr_array_add(all, g_strdup(word->pdata[k]));
    }
    return all;
}

Value *use_fail(const struct use *use, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (use->function)
        fail_at(use->error, use->place, "{{%s}} %s (in %s)", use->name, cause, use->function->name);
    else
        fail_at(use->error, use->place, "{{%s}} %s", use->name, cause);
    return NULL;
}

Value *use_pick(const struct use *use, Value *list, guint index)
{
    if (index >= use->words->len)
        return list;
    g_autoptr(Value) items = list;
    g_autofree char *word = use_word(use, index);
    gint64 count = items->len;
    gint64 number;

    if (count == 0 || !g_ascii_string_to_signed(word, 10, -count, count - 1, &number, NULL))
        return use_fail(use, "has no item '%s': there are %u, numbered from 0", word, items->len);
    return value_of(g_strdup(items->pdata[number < 0 ? count + number : number]));
}

static const struct builtin *find_builtin(const struct builtin *table, const char *name)
{
    for (; table->name; table++) {
        if (!strcmp(table->name, name))
            return table;
    }
    return NULL;
}

static Value *call_builtin(const struct builtin *builtin, const struct use *use)
{
    guint given = use->words->len;

    if (given < builtin->min_words)
        return use_fail(use, "needs %u or more words after it, not %u", builtin->min_words, given);
    if (given > builtin->max_words)
        return use_fail(use, "takes at most %u words after it, not %u", builtin->max_words, given);
    return builtin->evaluate(use);
}

static Value *argument_by_number(const struct use *use, guint64 number)
{
    if (number >= use->function->parameters->len)
        return use_fail(use, "is past the last argument: there are %u, numbered from 0",
                        use->function->parameters->len);
    return value_of(g_strdup(function_parameter(use->function, number)->name));
}

static Value *argument_by_name(const struct use *use)
{
    const struct parameter *parameter = argument_named(use->function, use->name);

    if (parameter && use->words->len == 0)
        return value_of(g_strdup(parameter->name));
    g_autofree char *arguments = function_arguments(use->function);

    return use_fail(use, "is no macro or variable, nor one of the arguments (%s)", arguments);
}

static Value *resolve(const struct use *use)
{
    Value *variable = scope_find(use->scope, use->name);
    const struct builtin *general = find_builtin(general_builtins, use->name);
    const struct builtin *particular = find_builtin(function_builtins, use->name);
    guint64 number;

    if (variable && (use->words->len == 0 || (use->words->len == 1 && !general && !particular)))
        return use_pick(use, g_ptr_array_ref(variable), 0);
    if (general)
        return call_builtin(general, use);
    if (!use->function)
        return use_fail(use, particular ? "has a meaning only in a block over functions"
                                        : "is no macro or variable");
    if (particular)
        return call_builtin(particular, use);
    if (use->words->len == 0 &&
        g_ascii_string_to_unsigned(use->name, 10, 0, G_MAXUINT64, &number, NULL))
        return argument_by_number(use, number);
    return argument_by_name(use);
}

static bool spend_on(const struct use *use, const Value *value)
{
    for (guint i = 0; i < value->len; i++) {
        if (!expansion_spend(use->expansion, strlen(value->pdata[i]), use->place, use->error))
            return false;
    }
    return true;
}

static Value *evaluate_word(struct expansion *expansion, struct scope *scope,
                            const struct node *word, GError **error)
{
    if (word->kind == NODE_MACRO)
        return macro_evaluate(expansion, scope, word, error);
    if (!expansion_spend(expansion, strlen(word->text), word->place, error))
        return NULL;
    return value_of(g_strdup(word->text));
}

/* Applies `action` to the node's words from `first` on, as the macro `name`. */
static Value *apply(Value *(*action)(const struct use *), const char *name,
                    struct expansion *expansion, struct scope *scope, const struct node *node,
                    guint first, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct use use = {expansion, scope, scope->function, name, node->place, words, error};

    for (guint i = first; i < node->words->len; i++) {
        Value *word = evaluate_word(expansion, scope, node->words->pdata[i], error);

        if (!word)
            return NULL;
        g_ptr_array_add(words, word);
    }
    g_autoptr(Value) value = action(&use);

    return value && spend_on(&use, value) ? g_steal_pointer(&value) : NULL;
}

Value *macro_evaluate(struct expansion *expansion, struct scope *scope, const struct node *macro,
                      GError **error)
{
    return apply(resolve, macro->name, expansion, scope, macro, 0, error);
}

static Value *all_words(const struct use *use)
{
    return use_words(use, 0);
}

Value *macro_words(struct expansion *expansion, struct scope *scope, const struct node *block,
                   guint first, GError **error)
{
    return apply(all_words, block->name, expansion, scope, block, first, error);
}

bool macro_test(struct expansion *expansion, struct scope *scope, const struct node *block,
                bool *holds, GError **error)
{
    const GPtrArray *words = block->words;
    bool negated = words->len > 1 && !strcmp(((struct node *)words->pdata[0])->text, "not");

    if (words->len == 0)
        return fail_at(error, block->place, "{{%s}} needs a condition", block->name);
    const struct node *head = words->pdata[negated];
    guint rest = negated + 1;

    if (head->kind == NODE_MACRO && words->len > rest)
        return fail_at(error, block->place,
                       "{{%s}} takes one condition; `and` and `or` join several", block->name);
    g_autoptr(Value) value = head->kind == NODE_MACRO
                                 ? macro_evaluate(expansion, scope, head, error)
                                 : apply(resolve, head->text, expansion, scope, block, rest, error);

    *holds = value && value_holds(value) != negated;
    return value != NULL;
}
