/* macros.h - the macros that have a value or change a setting. */
#pragma once
#include "wrapgen/expansion.h"

/* The value of a macro, or NULL. */
Value *macro_evaluate(struct expansion *expansion, struct scope *scope, const struct node *macro,
                      GError **error);
/* The values of a block's words from `first` on, as one list; or NULL. */
Value *macro_words(struct expansion *expansion, struct scope *scope, const struct node *block,
                   guint first, GError **error);
/* Tests the words of an {{if}}, which are a macro without its braces. */
bool macro_test(struct expansion *expansion, struct scope *scope, const struct node *block,
                bool *holds, GError **error);
