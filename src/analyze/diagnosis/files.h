/* files.h - the program's files, in families whose names differ only in their numbers. */
#pragma once
#include "analyze/diagnosis/ledger.h"

struct load {
    int64_t count, bytes, time;
};

struct family {
    const struct file *costliest;
    int64_t file_count;
    bool shared;         /* some file of it was used by several actors */
    struct load unlocks; /* these never wait, so they show what a lock costs by itself */
    int64_t bytes_written;
    int64_t bytes_placed,
        bytes_reread; /* read from known offsets; and of those, not for the first time */
};

struct file {
    const struct name *path;
    struct family *family; /* NULL if the system or installed software owns the file */
    const struct actor *first_user;
    int64_t time;
};

struct files;

struct files *files_new(const struct run *run);
void files_free(struct files *files);
/* NULL unless it is a file of the program's. */
struct file *files_find(struct files *files, const struct name *path);

static inline void file_use(struct file *file, const struct actor *actor, int64_t time)
{
    struct family *family = file->family;

    if (!file->first_user)
        file->first_user = actor;
    family->shared |= file->first_user != actor;
    file->time += time;
    if (file->time > family->costliest->time)
        family->costliest = file;
}
