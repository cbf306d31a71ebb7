#include "engine/support/library.h"

#include <string.h>

struct library library;

void library_learn(const char *name, void *real)
{
#define LEARN(member)                      \
    if (strcmp(name, "MPI_" #member) == 0) \
        library.member = real;

    LIBRARY_FUNCTIONS(LEARN)
}
