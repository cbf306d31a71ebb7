/* old_names.h - finds an argument by the name that an old template knows it by. */
#pragma once
#include "wrapgen/header.h"

/* Takes the names of arguments from a prototype file of wrappergen. The types stay the header's. */
bool old_names_load(struct header *header, const char *path, GError **error);
/* The argument with this name in that file, else in the header; or NULL. */
const struct parameter *old_names_find(const struct function *function, const char *name);
