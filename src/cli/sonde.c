/* sonde.c - the program that users type. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/run/run.h"
#include "util/tree.h"

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "run"))
        return run_command(argc - 1, argv + 1);

    char *commands = tree_path("libexec/sonde/sonde-commands");
    if (commands)
        execv(commands, argv);
    fprintf(stderr, "sonde: cannot start %s: %s\n", commands ? commands : "sonde-commands",
            strerror(errno));
    return 1;
}
