/* locate.h - from the name given to MPI_File_open to a file and its driver. */
#pragma once
#include "engine/storage/storage.h"
#include "engine/support/refusal.h"

struct location {
    const char *path; /* within the name */
    bool on_nfs;
    bool locks_are_local; /* mounted so that locks do not reach other hosts */
    int64_t block_size;
};

/* Opens the file that the MPI library has just opened. Close `storage` whatever the result. */
enum refusal storage_locate(struct storage *storage, const char *name, bool writable,
                            struct location *location);
