/* verdict.c - prints the results of the checks. */
#include <stdio.h>

#include "checks.h"
#include "cli/table.h"

static int failures;

void verdict_print(enum health health, const char *topic, const char *remedy, const char *format,
                   ...)
{
    static const char *const words[] = {"ok", "note", "FAILED"};
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

    for (int i = 0; lines[i]; i++)
        printf("%-7s%-16s%s\n", i ? "" : words[health], i ? "" : topic, printable(lines[i]));
    if (remedy)
        printf("%-7s%-16s%s\n", "", "  to mend:", printable(remedy));
    fflush(stdout);
    failures += health == HEALTH_BAD;
}

int verdict_failures(void)
{
    return failures;
}
