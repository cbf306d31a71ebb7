/* branches.h - follows the templates' #if groups, to tell whether two layers are compiled together.
 * A path is a GArray with the branch taken in each open group, outermost first. */
#pragma once
#include <glib.h>

enum overlap { OVERLAP_SAME, OVERLAP_PARTLY, OVERLAP_NEVER };

struct branches {
    GArray *path;
    int groups; /* opened so far */
};

enum directive { DIRECTIVE_OTHER, DIRECTIVE_IF, DIRECTIVE_ELSE, DIRECTIVE_ENDIF };

/* What the line that starts here is to the preprocessor. #elif counts as #else. */
enum directive directive_of(const char *line);

GArray *branches_new_path(void);
/* Moves past a piece of text. */
void branches_follow(struct branches *branches, const char *text);
enum overlap branches_overlap(const GArray *path, const GArray *other);
