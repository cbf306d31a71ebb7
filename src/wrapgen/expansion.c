#include "wrapgen/expansion.h"

#include <string.h>

/* Roughly in bytes. Wrapping every function of MPI takes well under a hundredth of it. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { MAX_WORK = 1 << 18 };
#else
enum { MAX_WORK = 1 << 28 };
#endif

bool expansion_spend(struct expansion *expansion, size_t work, struct place place, GError **error)
{
    expansion->work += work + sizeof(struct piece);
    return expansion->work <= MAX_WORK ||
           fail_at(error, place, "the expansion grows past the limit of %d MiB", MAX_WORK >> 20);
}

void expansion_warn(struct expansion *expansion, struct place place, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *warning = g_strdup_printf("%s:%d: warning: %s", place.file, place.line, cause);

    if (g_hash_table_add(expansion->warnings, warning))
        expansion->options->warn("%s", warning);
}

Value *value_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

Value *value_of(char *string)
{
    Value *value = value_new();

    g_ptr_array_add(value, string);
    return value;
}

char *value_join(const Value *value, const char *separator)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < value->len; i++) {
        g_string_append(text, i ? separator : "");
        g_string_append(text, value->pdata[i]);
    }
    return g_string_free(text, false);
}

void scope_bind(struct scope *scope, const char *name, Value *value)
{
    g_hash_table_insert(scope->variables, g_strdup(name), value);
}

Value *scope_find(const struct scope *scope, const char *name)
{
    for (; scope; scope = scope->outer) {
        Value *value = g_hash_table_lookup(scope->variables, name);

        if (value)
            return value;
    }
    return NULL;
}
