/* untraced.c - finds the signs of programs that ran as part of a run, but recorded nothing. */
#include <string.h>

#include "format/launch.h"
#include "read/private.h"

bool process_became_untraced(const struct process *process)
{
    return (process->flags & PROCESS_REPLACED) && !process->data->has_successor;
}

/* The part of a file's name before its first dot. */
static char *first_part(const char *name)
{
    return g_strndup(name, strcspn(name, "."));
}

/* As they are spelt in files' names. */
static GHashTable *families_of(const struct run *run)
{
    GHashTable *families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        char prefix[FILE_PREFIX_MAX];

        trace_file_prefix(prefix, process->data->family);
        g_hash_table_add(families, first_part(prefix));
    }
    return families;
}

static guint count_failed_starts(const struct run *run)
{
    g_autoptr(GHashTable) families = NULL;
    const GPtrArray *files = run->data->store->files;
    guint count = 0;

    for (guint i = 0; i < files->len; i++) {
        const char *path = ((const struct stored_file *)files->pdata[i])->path;

        if (!g_str_has_suffix(path, UNTRACED_SUFFIX))
            continue;
        if (!families)
            families = families_of(run);
        g_autofree char *name = g_path_get_basename(path), *family = first_part(name);
        count += g_hash_table_contains(families, family);
    }
    return count;
}

void note_untraced_programs(struct run *run)
{
    guint failed_starts = count_failed_starts(run);

    if (failed_starts) {
        problems_add(&run->data->problems, "%u process%s could not write a trace, and ran untraced",
                     failed_starts, failed_starts == 1 ? "" : "es");
        run->complete = false;
    }
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];

        if (process_became_untraced(process))
            problems_add(&run->data->problems,
                         "%s started a program that left no trace, as happens if that is static "
                         "or has no LD_PRELOAD",
                         process->executable);
    }
}
