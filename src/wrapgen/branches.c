#include "wrapgen/branches.h"

#include <string.h>

#include "wrapgen/source.h"

struct branch {
    int group;
    int alternative;
};

enum directive directive_of(const char *line)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return DIRECTIVE_OTHER;
    line += 1 + strspn(line + 1, " \t");
    if (!strncmp(line, "if", strlen("if")))
        return DIRECTIVE_IF;
    if (!strncmp(line, "el", strlen("el")))
        return DIRECTIVE_ELSE;
    return strncmp(line, "endif", strlen("endif")) ? DIRECTIVE_OTHER : DIRECTIVE_ENDIF;
}

GArray *branches_new_path(void)
{
    return g_array_new(false, false, sizeof(struct branch));
}

static void follow_line(struct branches *branches, const char *line)
{
    GArray *path = branches->path;
    enum directive directive = directive_of(line);

    if (directive == DIRECTIVE_IF)
        g_array_append_vals(path, &(struct branch){branches->groups++, 0}, 1);
    else if (directive == DIRECTIVE_ELSE && path->len)
        g_array_index(path, struct branch, path->len - 1).alternative++;
    else if (directive == DIRECTIVE_ENDIF && path->len)
        g_array_set_size(path, path->len - 1);
}

void branches_follow(struct branches *branches, const char *text)
{
    enum c_context context = C_CODE;

    for (const char *at = text; *at; at = c_step(at, &context)) {
        if (context == C_CODE && (at == text || at[-1] == '\n'))
            follow_line(branches, at);
    }
}

enum overlap branches_overlap(const GArray *path, const GArray *other)
{
    for (guint i = 0; i < MIN(path->len, other->len); i++) {
        const struct branch *mine = &g_array_index(path, struct branch, i);
        const struct branch *theirs = &g_array_index(other, struct branch, i);

        if (mine->group != theirs->group)
            return OVERLAP_PARTLY;
        if (mine->alternative != theirs->alternative)
            return OVERLAP_NEVER;
    }
    return path->len == other->len ? OVERLAP_SAME : OVERLAP_PARTLY;
}
