/* sonde.c - the program that users type. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "util/tree.h"

int main(int argc, char **argv)
{
    (void)argc;
    char *commands = tree_path("libexec/sonde/sonde-commands");

    if (commands)
        execv(commands, argv);
    fprintf(stderr, "sonde: cannot start %s: %s\n", commands ? commands : "sonde-commands",
            strerror(errno));
    return 1;
}
