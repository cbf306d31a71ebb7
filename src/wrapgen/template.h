/* template.h - a template as a tree of text, macros and blocks. */
#pragma once
#include "wrapgen/source.h"

/* The macros are the same in both; docs/wrapgen.md lists what differs. */
enum dialect { DIALECT_WRAP_PY, DIALECT_WRAPPERGEN };

enum node_kind {
    NODE_TEXT,  /* output, or one word of a macro */
    NODE_MACRO, /* {{name words}} */
    NODE_BLOCK, /* {{name words}} body {{endname}} */
};

struct node {
    enum node_kind kind;
    struct place place;
    char *text;             /* as written, but a word is without its quotes */
    char *name;             /* of a macro or block */
    GPtrArray *words;       /* nodes: what follows the name */
    GPtrArray *body;        /* nodes */
    struct node *otherwise; /* the {{elif}} or {{else}} block that continues an {{if}} */
    bool in_comment;
};

struct template
{
    enum dialect dialect;
    GPtrArray *nodes;
};

/* The dialect that the text's macros show it to be in, or else `assumed`. */
enum dialect template_dialect(const char *text, enum dialect assumed);
/* `file` must outlive the result. Text that is not C has no comments. */
struct template *template_parse(const char *file, const char *text, enum dialect dialect, bool is_c,
                                GError **error);
void template_free(struct template *template);
