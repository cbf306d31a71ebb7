/* count.h - adds up one process: its traced calls and its tallies alike. */
#pragma once
#include "analyze/totals/flow.h"

struct process_count {
    GHashTable *rows;      /* see rows.h */
    GHashTable *samples;   /* a counter's name to a struct label_total with its values alone */
    GPtrArray *unfinished; /* as in struct totals */
    struct flow flow;
    struct process_total total; /* without bytes */
};

/* The caller takes over the containers and all that is in them. */
struct process_count count_process(const struct process *process);
/* Adds the values of one counter to those of another. */
void samples_merge(struct label_total *into, const struct label_total *from);
