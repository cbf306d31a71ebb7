#include "analyze/diagnosis/files.h"

#include "analyze/totals/system.h"

/* Random names would each found a family. Past this number they share one. */
enum { FAMILIES_MAX = 2048 };

struct files {
    struct file *by_name;
    GHashTable *families; /* by pattern */
};

struct files *files_new(const struct run *run)
{
    struct files *files = g_new(struct files, 1);

    files->by_name = g_new0(struct file, run->names->len);
    files->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return files;
}

void files_free(struct files *files)
{
    g_hash_table_unref(files->families);
    g_free(files->by_name);
    g_free(files);
}

static char *pattern_of(const char *path)
{
    char *pattern = g_malloc(strlen(path) + 1), *end = pattern;

    for (const char *next = path; *next; next++) {
        if (!g_ascii_isdigit(*next))
            *end++ = *next;
        else if (!g_ascii_isdigit(next[1]))
            *end++ = '0';
    }
    *end = '\0';
    return pattern;
}

static void join_family(struct files *files, struct file *file)
{
    g_autofree char *pattern = pattern_of(file->path->text);

    if (g_hash_table_size(files->families) >= FAMILIES_MAX &&
        !g_hash_table_contains(files->families, pattern))
        pattern[0] = '\0';
    file->family = g_hash_table_lookup(files->families, pattern);
    if (!file->family) {
        file->family = g_new0(struct family, 1);
        file->family->costliest = file;
        g_hash_table_insert(files->families, g_steal_pointer(&pattern), file->family);
    }
    file->family->file_count++;
}

struct file *files_find(struct files *files, const struct name *path)
{
    if (!path)
        return NULL;
    struct file *file = &files->by_name[path->index];

    if (!file->path) {
        file->path = path;
        if (!path_is_system(path->text))
            join_family(files, file);
    }
    return file->family ? file : NULL;
}
