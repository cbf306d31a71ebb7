#include "engine/engine.h"

#include <string.h>

#include "engine/api/replacement.h"
#include "engine/support/library.h"

static const struct replacement *find(const struct replacement *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

void *engine_override(const char *name, void *real)
{
    const struct replacement *replacement = find(data_replacements, name);

    library_learn(name, real);
    if (!replacement)
        replacement = find(control_replacements, name);
    if (!replacement)
        return real;
    if (replacement->real)
        *replacement->real = real;
    return replacement->function;
}
