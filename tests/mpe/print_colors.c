/* Prints the colour of each name on the command line. */
#include <stdio.h>

#include "read/mpe.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("%d\n", color_named(argv[i]));
    return 0;
}
