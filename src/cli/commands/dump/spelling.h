/* spelling.h - how a run's names, sites and definitions are written, worked out once for each. */
#pragma once
#include "read/run.h"

enum style {
    STYLE_TEXT, /* key=value, quoted where needed */
    STYLE_JSON,
    STYLE_CELL,    /* a whole CSV cell */
    STYLE_IN_CELL, /* as text, within a quoted CSV cell */
};

struct spelling *spelling_new(const struct run *run, enum style style);
void spelling_free(struct spelling *spelling);

/* The results live as long as the spelling. */
const GString *spell_site(struct spelling *spelling, const struct site *site);
const GString *spell_kind(struct spelling *spelling, const struct kind *kind);
/* What goes before the value of each of a kind's fields. */
GString *const *spell_keys(struct spelling *spelling, const struct kind *kind);
const GString *spell_reference(struct spelling *spelling, const struct process *process,
                               int64_t id);
/* Keeps a copy of `text`. */
const GString *spell_text(struct spelling *spelling, const char *text);
/* Frees what spell_text has just returned. */
void spelling_drop_last(struct spelling *spelling);
