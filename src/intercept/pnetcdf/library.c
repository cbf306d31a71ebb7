#include "intercept/pnetcdf/library.h"

#include <pthread.h>
#include <string.h>

#include "intercept/symbols.h"

struct pnetcdf ncmpi;
static bool complete = true;

static void find_queries(void)
{
#define FIND(result, name, ...)                     \
    ncmpi.name = sonde_symbol_next("ncmpi_" #name); \
    complete &= ncmpi.name != NULL;
    PNETCDF_QUERIES(FIND)
    if (!complete)
        sonde_rec_warn("PnetCDF calls are not recorded", "this version is too old");
}

bool pnetcdf_find_queries(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_queries);
    return complete;
}

int64_t pnetcdf_type_size(int type)
{
    /* From NC_NAT to NC_UINT64. */
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};

    return (unsigned)type < sizeof sizes ? sizes[type] : 0;
}

int64_t pnetcdf_object(int ncid, int variable, const char *attribute)
{
    char name[2 * (NC_MAX_NAME + 1)] = "";

    if (variable != NC_GLOBAL && ncmpi.inq_varname(ncid, variable, name) != 0)
        return 0;
    if (attribute)
        *stpncpy(stpcpy(name + strlen(name), "@"), attribute, NC_MAX_NAME) = '\0';
    return *name ? sonde_rec_text(name) : 0;
}
