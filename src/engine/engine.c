#include "engine/engine.h"

void *engine_override(const char *name, void *real)
{
    (void)name;
    return real;
}
