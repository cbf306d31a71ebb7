#include "engine/support/library.h"

#include <string.h>

/* The names stand in for any function that the back end does not offer to the engine. */
#define AS_DEFAULT(name) .name = PMPI_##name,
struct library library = {LIBRARY_FUNCTIONS(AS_DEFAULT)};

void library_learn(const char *name, void *real)
{
#define LEARN(member)                      \
    if (strcmp(name, "MPI_" #member) == 0) \
        library.member = real;

    LIBRARY_FUNCTIONS(LEARN)
    LEARN(Type_get_envelope_c)
    LEARN(Type_get_contents_c)
}
