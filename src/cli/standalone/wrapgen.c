/* wrapgen.c - `sonde wrapgen` as a program of its own: the build needs it before Sonde exists. */
#include <argp.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"

extern const struct command command_wrapgen;

void command_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

int command_failed(const GError *error)
{
    command_warn("%s", error->message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = EXIT_USAGE;
    return command_wrapgen.run(argc, argv);
}
