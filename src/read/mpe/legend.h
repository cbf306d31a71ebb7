/* legend.h - the states and single events that MPE's ids stand for, by what a program described
 * and, where it described nothing, by convention. */
#pragma once
#include "read/run.h"

struct legend_item {
    int32_t start, final;
    const char *name, *color, *format; /* the last two may be empty */
};

/* What an id is part of. With neither, it is a single event. */
struct legend_entry {
    const struct legend_item *starts, *ends, *single;
    bool described;
};

struct legend *legend_new(void);
void legend_free(void *legend);

/* Takes a DEF_DESCRIPTION of any sort, which must outlive the legend. A later one wins. */
void legend_add(struct legend *legend, const struct definition *description);
/* Gives a meaning to every id that was logged and has none. */
void legend_complete(struct legend *legend);
/* NULL if no description mentions the id. */
const struct legend_entry *legend_find(const struct legend *legend, int32_t id);
