/* view.h - a run and its index, which is made in stages so that the first picture comes early. */
#pragma once
#include "view/index/cache.h"

enum stage {
    STAGE_TIMELINE, /* view/timeline/timeline.h */
    STAGE_SUMMARY,  /* view/summary.h */
    STAGE_LINKS,    /* view/links/links.h */
    STAGE_COUNT,
};

struct view {
    struct run *run; /* its times are settled once a stage is ready */
    char *title;
    struct cache *cache;
    struct archive *archives[STAGE_COUNT];
    struct labels *labels;      /* with the timeline */
    int ready;                  /* see view_stages_ready */
    struct view *_Atomic draft; /* see view_shown */
};

/* The run must outlive the view, which aligns its clocks. `keep` is as for cache_open. */
struct view *view_new(struct run *run, bool keep);
void view_free(struct view *view);

/* Loads or builds each stage in turn. Meanwhile, other threads may use those that are ready. */
bool view_prepare(struct view *view, bool with_draft, GError **error);
/* Aligning several hosts' clocks takes longer than indexing, so a draft can stand in for the view
 * until its first stage is ready. That has only a timeline, by the hosts' real-time clocks. */
const struct view *view_shown(const struct view *view);
int view_stages_ready(const struct view *view);
/* False if some reading has met damage in the index, which is then removed from the cache. */
bool view_check(const struct view *view, GError **error);
