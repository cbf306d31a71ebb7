/* selection.h - which functions a block is for. */
#pragma once
#include "wrapgen/expansion.h"

enum selection {
    SELECT_LISTED,
    SELECT_ALL_BUT,  /* the ordinary functions that are not listed */
    SELECT_REST_BUT, /* of those, the ones that have no wrapper yet */
    SELECT_UNION,    /* as listed, or all, from the other headers too */
};

/* An array of struct function, or NULL. `patterns` are names and globs; a leading ! excludes. */
GPtrArray *select_functions(struct expansion *expansion, enum selection selection,
                            const Value *patterns, struct place place, GError **error);
/* Whether one of the patterns matches the name, and none of those with a ! does. */
bool patterns_match(const Value *patterns, const char *name);
/* Whether {{fnall}} covers the function. */
bool is_ordinary_function(const char *name);
