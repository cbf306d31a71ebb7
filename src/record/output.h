/* output.h - a file that the recorder appends to, in a process that may close or take over any
 * descriptor, change its folder or limit the size of files. */
#pragma once
#include <limits.h>

#include "record/kernel.h"

struct output {
    int fd; /* -1 while it has none */
    struct file_identity identity;
    uint64_t size;
    char path[PATH_MAX]; /* empty until it is created */
};

/* Never opens an existing file or follows a link. On any failure here errno says why. */
bool output_create(struct output *output, const char *directory, const char *name, int mode);
/* Makes sure that `fd` is this file, opening it again if need be. */
bool output_regain(struct output *output);
/* Writes all the bytes or none. */
bool output_append(struct output *output, const void *bytes, size_t size);
void output_release_descriptor(struct output *output);
void output_close(struct output *output);
