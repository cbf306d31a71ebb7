#include "wrapgen/selection.h"

#include <fnmatch.h>
#include <string.h>

static bool is_excluded(const Value *patterns, const char *name)
{
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];

        if (*pattern == '!' && fnmatch(pattern + 1, name, 0) == 0)
            return true;
    }
    return false;
}

bool patterns_match(const Value *patterns, const char *name)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (fnmatch(patterns->pdata[i], name, 0) == 0)
            return !is_excluded(patterns, name);
    }
    return false;
}

/* Converters are macros in some libraries, and the tool interface is called before MPI_Init. */
bool is_ordinary_function(const char *name)
{
    static const char *const special[] = {"MPIX_*",     "MPI_T_*", "*_[cf]2[cf]", "*_[cf]2f08",
                                          "*_f082[cf]", "*_toint", "*_fromint"};

    for (size_t i = 0; i < G_N_ELEMENTS(special); i++) {
        if (fnmatch(special[i], name, 0) == 0)
            return false;
    }
    return true;
}

static bool is_available(const struct expansion *expansion, const struct function *function)
{
    return !function->foreign &&
           (!expansion->limit || g_strv_contains((const char **)expansion->limit, function->name));
}

static bool check_declared(struct expansion *expansion, const char *name, struct place place,
                           GError **error)
{
    const struct function *function = header_find(expansion->header, name);

    if ((function && !function->foreign) || expansion->skip_missing)
        return true;
    if (expansion->dialect == DIALECT_WRAP_PY)
        return fail_at(error, place, "mpi.h does not declare %s (--skip-missing leaves it out)",
                       name);
    expansion_warn(expansion, place, "mpi.h does not declare %s, so it is left out", name);
    return true;
}

/* In the order of the list, each function once. */
static GPtrArray *select_listed(struct expansion *expansion, const Value *patterns,
                                struct place place, GError **error)
{
    const GPtrArray *all = expansion->header->functions;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autofree bool *taken = g_new0(bool, all->len);

    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];

        if (!strpbrk(pattern, "*?[!") && !check_declared(expansion, pattern, place, error))
            return NULL;
        for (guint k = 0; k < all->len; k++) {
            struct function *function = all->pdata[k];

            if (taken[k] || fnmatch(pattern, function->name, 0) != 0)
                continue;
            taken[k] = true;
            if (is_available(expansion, function) && !is_excluded(patterns, function->name))
                g_ptr_array_add(chosen, function);
        }
    }
    return g_steal_pointer(&chosen);
}

static bool is_chosen(const struct expansion *expansion, enum selection selection,
                      const Value *patterns, const struct function *function)
{
    if (selection == SELECT_UNION)
        return patterns->len == 0 || patterns_match(patterns, function->name);
    if (selection == SELECT_REST_BUT && expansion->wrappers[function->index])
        return false;
    return is_available(expansion, function) && is_ordinary_function(function->name) &&
           !patterns_match(patterns, function->name);
}

GPtrArray *select_functions(struct expansion *expansion, enum selection selection,
                            const Value *patterns, struct place place, GError **error)
{
    const GPtrArray *all = expansion->header->functions;

    if (!expansion_spend(expansion, (size_t)all->len * (patterns->len + 1), place, error))
        return NULL;
    if (selection == SELECT_LISTED)
        return select_listed(expansion, patterns, place, error);
    GPtrArray *chosen = g_ptr_array_new();

    for (guint i = 0; i < all->len; i++) {
        if (is_chosen(expansion, selection, patterns, all->pdata[i]))
            g_ptr_array_add(chosen, all->pdata[i]);
    }
    return chosen;
}
