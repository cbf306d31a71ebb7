/* argument_names.h - finds an argument by whichever name a template knows it by. */
#pragma once
#include "wrapgen/header.h"

/* Takes the names of arguments from a prototype file of wrappergen. The types stay the header's. */
bool argument_names_load(struct header *header, const char *path, GError **error);
/* The argument with this name in that file, else in the header, else in another library; or NULL.
 */
const struct parameter *argument_named(const struct function *function, const char *name);

/* Both are words with one blank between them. The functions are without their MPI_. */
extern const struct synonyms {
    const char *names;
    const char *functions;
} argument_synonyms[];
