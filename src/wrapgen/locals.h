/* locals.h - the variables that {{vardecl}} declares. */
#pragma once
#include "wrapgen/expansion.h"

/* Adds the locals declared anywhere in a layer to the scope's wrapper, under names that are free
 * in it, and binds the names that the template uses to those. */
bool locals_declare(struct expansion *expansion, struct scope *scope, const struct node *layer,
                    GError **error);
