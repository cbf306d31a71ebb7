/* session.h - runs this rank's measuring program and passes on what it says.
 *
 * The program's only argument is the number of a socket. It reads the struct settings from there,
 * and on rank 0 answers with one JSON object a line, whose single key is the kind of message:
 * "system", "progress", "result", "notice" or "error". */
#pragma once
#include <jansson.h>

#include "bench/settings.h"
#include "util/error.h"

/* The path of the measuring program for `abi`, or for any MPI if that is NULL. To be freed. */
char *session_find_program(const char *abi, GError **error);

typedef void session_listener(const char *kind, json_t *content, void *context);

/* Returns when the program has ended; false if it failed or sent an "error". An interrupt ends the
 * program, removes the scratch folder and then ends this process. */
bool session_run(const char *program, const struct settings *settings, session_listener *listener,
                 void *context, GError **error);
