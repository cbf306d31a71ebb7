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
    const struct run *run;
    char *title;
    struct cache *cache;
    struct archive *archives[STAGE_COUNT];
    struct labels *labels; /* with the timeline */
    int ready;             /* see view_stages_ready */
};

/* The run must outlive the view. `keep` is as for cache_open. */
struct view *view_new(const struct run *run, bool keep);
void view_free(struct view *view);

/* Loads or builds each stage in turn. Meanwhile, other threads may use those that are ready. */
bool view_prepare(struct view *view, GError **error);
int view_stages_ready(const struct view *view);
/* False if some reading has met damage in the index, which is then removed from the cache. */
bool view_check(const struct view *view, GError **error);
