/* selected.h - streams the calls that a selection lets through. */
#pragma once
#include "analyze/selection.h"

enum call_order {
    BY_START,
    BY_PROCESS, /* one process after another, each in order of start */
};

/* Gets calls as a relay gives them. Returns false to stop. */
typedef bool call_visitor(void *state, const struct call *call);

/* `doing` names the progress line; NULL shows none. Returns false if it was stopped. */
bool visit_selected(const struct run *run, const struct selection *selection, enum call_order order,
                    const char *doing, call_visitor *visit, void *state);

bool any_call_selected(const struct run *run, const struct selection *selection);
