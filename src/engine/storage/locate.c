#include "engine/storage/locate.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/record.h"

enum { LUSTRE_MAGIC = 0x0BD00BD0 };

/* The length of a prefix such as "nfs:", or 0. */
static size_t prefix_length(const char *name)
{
    size_t length = 0;

    while (isalnum((unsigned char)name[length]))
        length++;
    return length > 0 && name[length] == ':' ? length + 1 : 0;
}

static enum refusal read_prefix(const char *name, struct location *location)
{
    size_t length = prefix_length(name);
    const char *prefix = length ? name : getenv("ROMIO_FSTYPE_FORCE");

    location->path = name + length;
    location->on_nfs = prefix && strncasecmp(prefix, "nfs", 3) == 0;
    if (prefix && ((!location->on_nfs && strncasecmp(prefix, "ufs", 3) != 0) || length > 4))
        return REFUSAL_PREFIX;
    if (length == 0 || access(name, F_OK) != 0)
        return REFUSAL_NONE;
    /* OMPIO takes the prefix for part of the name. */
    if (access(location->path, F_OK) == 0)
        return REFUSAL_AMBIGUOUS_NAME;
    location->path = name;
    return REFUSAL_NONE;
}

static bool is_mounted_with_local_locks(dev_t device)
{
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    char *line = NULL;
    size_t capacity = 0;
    unsigned high, low;
    bool local = false;

    while (mounts && !local && getline(&line, &capacity, mounts) > 0)
        if (sscanf(line, "%*d %*d %u:%u", &high, &low) == 2 && makedev(high, low) == device)
            local = strstr(line, ",localflock") || strstr(line, ",local_lock=all") ||
                    strstr(line, ",local_lock=posix");
    free(line);
    if (mounts)
        fclose(mounts);
    return local;
}

static enum refusal examine(struct storage *storage, struct location *location)
{
    struct stat status;
    struct statfs system;

    if (fstat(storage->fd, &status) != 0 || fstatfs(storage->fd, &system) != 0)
        return REFUSAL_CANNOT_OPEN;
    if (!S_ISREG(status.st_mode))
        return REFUSAL_NOT_REGULAR;
    location->block_size = status.st_blksize;
    location->on_nfs |= system.f_type == NFS_SUPER_MAGIC;
    if (system.f_type == NFS_SUPER_MAGIC || system.f_type == LUSTRE_MAGIC)
        location->locks_are_local = is_mounted_with_local_locks(status.st_dev);
    return storage_has_locks(storage) ? REFUSAL_NONE : REFUSAL_NO_LOCKS;
}

enum refusal storage_locate(struct storage *storage, const char *name, bool writable,
                            struct location *location)
{
    sonde_rec_suspend();
    enum refusal refusal = read_prefix(name, location);
    sonde_rec_resume();
    if (refusal)
        return refusal;

    /* A writer reads too, to sieve. */
    if (storage_open(storage, &posix_driver, location->path, writable ? O_RDWR : O_RDONLY))
        return REFUSAL_CANNOT_OPEN;
    sonde_rec_suspend();
    refusal = examine(storage, location);
    sonde_rec_resume();
    return refusal;
}
