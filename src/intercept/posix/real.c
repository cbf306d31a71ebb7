#include "intercept/posix/real.h"

#include <dlfcn.h>
#include <errno.h>

#include "intercept/symbols.h"

static long not_implemented(void)
{
    errno = ENOSYS;
    return -1;
}

/* Some builds of glibc keep __xstat and its kin for old programs alone, out of dlsym's sight. */
static void *find_retired(const char *name)
{
    static const char *const versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    void *function = NULL;

    for (size_t i = 0; !function && i < sizeof versions / sizeof *versions; i++)
        function = dlvsym(RTLD_NEXT, name, versions[i]);
    dlerror();
    return function;
}

void *real_bind(struct real *real)
{
    int saved = errno;
    void *function = sonde_symbol_next(real->name);

    if (!function)
        function = find_retired(real->name);
    errno = saved;
    if (!function)
        return (void *)not_implemented;
    real->function = function;
    return function;
}

void real_bind_early(struct real *const *reals, size_t count)
{
    int saved = errno;

    for (size_t i = 0; i < count; i++)
        if (!reals[i]->function)
            reals[i]->function = dlsym(RTLD_NEXT, reals[i]->name);
    dlerror();
    errno = saved;
}
