/* wrapgen.h - expands wrapper templates for the functions of an mpi.h. See docs/wrapgen.md. */
#pragma once
#include "wrapgen/header.h"
#include "wrapgen/template.h"

struct wrapgen_options {
    /* Where the prototypes come from. Lists end in NULL, and any of these may be NULL. */
    const char *compiler;       /* a command line; mpicc by default */
    char **include_folders;     /* for the compiler */
    const char *header;         /* a preprocessed mpi.h, in place of the compiler */
    char **other_headers;       /* more of those, which only lend their names */
    const char *prototype_file; /* wrappergen's, for its names of arguments */
    const char *function_file;  /* the names to which everything is limited */

    char **templates;
    enum dialect dialect; /* of a template that does not show its own */
    bool force_dialect;   /* of every template */
    bool skip_missing;

    bool not_c; /* comments are not special; implies the next two */
    bool no_preamble;
    bool no_lines;
    bool guard;
    bool fortran;

    void (*warn)(const char *format, ...) G_GNUC_PRINTF(1, 2);
};

/* The generated text, or NULL. The caller frees it. */
char *wrapgen_generate(const struct wrapgen_options *options, GError **error);
/* The prototypes, one a line, or NULL. The caller frees it. */
char *wrapgen_list(const struct wrapgen_options *options, GError **error);

/* What wrapgen_generate does once it has read its files. `templates` holds struct template.
 * `limit` is NULL, or the names of the functions that count. */
char *wrapgen_expand(const struct wrapgen_options *options, const struct header *header,
                     const GPtrArray *templates, GStrv limit, GError **error);
