/* problems.h - what is found damaged or missing in a trace. Threads may add to it at once. */
#pragma once
#include <glib.h>

struct problems {
    GMutex lock;
    GPtrArray *sentences;
};

void problems_init(struct problems *problems);
void problems_clear(struct problems *problems);
/* Each sentence is kept once, and only the first few are. */
void problems_add(struct problems *problems, const char *format, ...) G_GNUC_PRINTF(2, 3);
char **problems_copy(struct problems *problems);
