/* data.h - reading and writing a file that the engine serves, and its pointers. */
#pragma once
#include "engine/file/file.h"

enum positioning { AT_OFFSET, AT_OWN_POINTER, AT_SHARED_POINTER, IN_RANK_ORDER };

struct access {
    enum direction direction;
    enum positioning positioning;
    bool collective;
    int64_t offset; /* in etypes, for AT_OFFSET */
    const void *buffer;
    int64_t count;
    MPI_Datatype type;
};

/* Sets `*moved`, in bytes. */
int file_access(struct file *file, const struct access *access, int64_t *moved);

/* Offsets are in etypes. file_seek_shared is collective. */
int file_seek(struct file *file, int64_t offset, int whence);
int file_seek_shared(struct file *file, int64_t offset, int whence);
int file_shared_offset(struct file *file, int64_t *offset);
