#include "intercept/mpi/backend/table.h"

#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "intercept/mpi/interface.h"

void sonde_mpi_attach(void *(*find)(const char *name))
{
    const char *setting = getenv("SONDE_ENGINE");
    bool use_engine = setting && strcmp(setting, "1") == 0;

    for (const struct wrapped *function = wrapped_functions; function->name; function++) {
        void *real = find(function->name);

        if (real && use_engine)
            real = engine_override(function->name, real);
        memcpy(function->real, &real, sizeof real);
    }
    if (use_engine)
        sonde_rec_flag(PROCESS_ENGINE);
}

void *sonde_mpi_wrapper(const char *name)
{
    for (const struct wrapped *function = wrapped_functions; function->name; function++)
        if (strcmp(function->name, name) == 0)
            return function->wrapper;
    return NULL;
}
