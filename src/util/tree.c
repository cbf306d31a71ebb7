#include "util/tree.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *tree_path(const char *relative)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *path = NULL;

    if (!program)
        return NULL;
    char *root = dirname(dirname(program));
    const char *last = strrchr(root, '/');
    if (last && strcmp(last, "/libexec") == 0)
        root = dirname(root);
    if (asprintf(&path, "%s/%s", root, relative) < 0)
        path = NULL;
    free(program);
    return path;
}
