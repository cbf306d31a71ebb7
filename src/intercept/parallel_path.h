/* parallel_path.h - the path in a file name that may go to MPI-IO. */
#pragma once
#include <fcntl.h>
#include <string.h>
#include <strings.h>

#include "record/record.h"

/* Of a prefix such as "lustre:", which selects a ROMIO driver; 0 if there is none. */
static inline int driver_prefix_length(const char *name)
{
    static const char *const prefixes[] = {
        "ufs:",  "nfs:", "lustre:", "gpfs:",    "panfs:",  "pvfs2:",
        "daos:", "xfs:", "ime:",    "quobyte:", "testfs:",
    };

    for (size_t i = 0; name && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return (int)strlen(prefixes[i]);
    return 0;
}

/* For FIELD_PATH; 0 for NULL. */
static inline int64_t parallel_file_path(const char *name)
{
    return name ? sonde_rec_path(AT_FDCWD, name + driver_prefix_length(name)) : 0;
}
