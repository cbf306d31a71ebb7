/* function_builtins.c - the macros that describe the current function. */
#include "wrapgen/builtins.h"

#include <string.h>

#include "wrapgen/argument_names.h"
#include "wrapgen/selection.h"

static Value *names_of(const struct function *function)
{
    Value *names = value_new();

    for (guint i = 0; i < function->parameters->len; i++)
        g_ptr_array_add(names, g_strdup(function_parameter(function, i)->name));
    return names;
}

static Value *args(const struct use *use)
{
    return use_pick(use, names_of(use->function), 0);
}

static Value *types_or_formals(const struct use *use)
{
    bool types = !strcmp(use->name, "types");
    Value *list = value_new();

    for (guint i = 0; i < use->function->parameters->len; i++) {
        const struct parameter *parameter = function_parameter(use->function, i);

        g_ptr_array_add(list, g_strdup(types ? parameter->type : parameter->declaration));
    }
    if (use->function->variadic)
        g_ptr_array_add(list, g_strdup("..."));
    return use_pick(use, list, 0);
}

static Value *nargs(const struct use *use)
{
    return value_of_number(use->function->parameters->len);
}

static Value *arg_list(const struct use *use)
{
    g_autofree char *arguments = function_arguments(use->function);

    return value_of(g_strconcat("(", arguments, ")", NULL));
}

static Value *arg_type_list(const struct use *use)
{
    g_autofree char *formals = function_formals(use->function);

    return value_of(g_strconcat("(", formals, ")", NULL));
}

static Value *ret_type(const struct use *use)
{
    return value_of(g_strdup(use->function->return_type));
}

static Value *ret_val(const struct use *use)
{
    if (!use->scope->wrapper)
        return use_fail(use, "has a meaning only in a wrapper, such as {{fn}} makes");
    return value_of(g_strdup(RESULT_NAME));
}

/* Libraries differ in `const` and in writing [] or *, so a loose comparison ignores both. */
static char *comparable(const char *type, bool loose)
{
    GString *text = g_string_new(type);

    if (loose) {
        g_string_replace(text, "const ", "", 0);
        g_string_replace(text, "[]", "*", 0);
    }
    g_string_replace(text, " ", "", 0);
    return g_string_free(text, false);
}

/* The arguments whose type is one of the items of the first word. */
static Value *arguments_typed(const struct use *use, bool loose)
{
    const Value *types = use->words->pdata[0];
    Value *names = value_new();

    for (guint i = 0; i < use->function->parameters->len; i++) {
        const struct parameter *parameter = function_parameter(use->function, i);
        g_autofree char *actual = comparable(parameter->type, loose);

        for (guint k = 0; k < types->len; k++) {
            g_autofree char *wanted = comparable(types->pdata[k], loose);

            if (!strcmp(actual, wanted)) {
                g_ptr_array_add(names, g_strdup(parameter->name));
                break;
            }
        }
    }
    return names;
}

static Value *apply_to_type(const struct use *use)
{
    g_autoptr(Value) names = arguments_typed(use, false);
    g_autofree char *action = use_word(use, 1);
    GString *text = g_string_new("");

    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s%s(%s);", i ? " " : "", action, (char *)names->pdata[i]);
    return value_of(g_string_free(text, false));
}

static Value *args_of_type(const struct use *use)
{
    return use_pick(use, arguments_typed(use, true), 1);
}

static Value *arg_of_type(const struct use *use)
{
    if (use->words->len > 1)
        return args_of_type(use);
    g_autoptr(Value) names = arguments_typed(use, true);
    g_autofree char *type = use_word(use, 0);

    if (names->len == 0)
        return use_fail(use, "finds no argument of type %s", type);
    return value_of(g_strdup(names->pdata[0]));
}

static Value *count_of_type(const struct use *use)
{
    g_autoptr(Value) names = arguments_typed(use, true);

    return value_of_number(names->len);
}

static Value *has_arg(const struct use *use)
{
    g_autofree char *name = use_word(use, 0);

    return value_of_truth(argument_named(use->function, name));
}

static Value *type_of(const struct use *use)
{
    g_autofree char *name = use_word(use, 0);
    const struct parameter *parameter = argument_named(use->function, name);

    return parameter ? value_of(g_strdup(parameter->type))
                     : use_fail(use, "finds no argument called %s", name);
}

static Value *matches(const struct use *use)
{
    g_autoptr(Value) patterns = use_words(use, 0);

    return value_of_truth(patterns_match(patterns, use->function->name));
}

static Value *fn_index(const struct use *use)
{
    return value_of_number(use->function->index);
}

static Value *wrapped(const struct use *use)
{
    return value_of_truth(use->expansion->wrappers[use->function->index]);
}

static Value *variadic(const struct use *use)
{
    return value_of_truth(use->function->variadic);
}

const struct builtin function_builtins[] = {
    {"args", args, 0, 1},
    {"get_arg", args, 1, 1},
    {"types", types_or_formals, 0, 1},
    {"formals", types_or_formals, 0, 1},
    {"nargs", nargs, 0, 0},
    {"argList", arg_list, 0, 0},
    {"argTypeList", arg_type_list, 0, 0},
    {"ret_type", ret_type, 0, 0},
    {"retType", ret_type, 0, 0},
    {"ret_val", ret_val, 0, 0},
    {"returnVal", ret_val, 0, 0},
    {"apply_to_type", apply_to_type, 2, 2},
    {"applyToType", apply_to_type, 2, 2},
    {"args_of_type", args_of_type, 1, 2},
    {"arg_of_type", arg_of_type, 1, 2},
    {"has_type", count_of_type, 1, 1},
    {"has_arg", has_arg, 1, 1},
    {"type_of", type_of, 1, 1},
    {"matches", matches, 1, ANY_NUMBER},
    {"fn_index", fn_index, 0, 0},
    {"wrapped", wrapped, 0, 0},
    {"variadic", variadic, 0, 0},
    {NULL, NULL, 0, 0},
};
