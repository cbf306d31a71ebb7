/* command.h - what every subcommand defines and may use. */
#pragma once
#include <glib.h>

enum { EXIT_USAGE = 2 };

struct command {
    const char *summary; /* its line in `sonde --help` */
    /* argv[0] is "sonde NAME", ready for argp, whose errors exit with EXIT_USAGE. */
    int (*run)(int argc, char **argv);
};

/* Prints "sonde: MESSAGE" as one line on standard error, with control characters escaped. */
void command_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Prints the error likewise, and returns EXIT_FAILURE. */
int command_failed(const GError *error);
