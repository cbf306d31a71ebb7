#include "view/view.h"

#include <malloc.h>

#include "util/progress.h"
#include "util/text.h"
#include "view/links/links.h"
#include "view/summary.h"
#include "view/timeline/timeline.h"

static const struct {
    const char *name;
    archive_filler *build;
} stages[STAGE_COUNT] = {
    {"timeline", timeline_build},
    {"summary", summary_build},
    {"links", links_build},
};

struct view *view_new(const struct run *run, bool keep)
{
    struct view *view = g_new0(struct view, 1);
    g_autofree char *path = g_canonicalize_filename(run->path, NULL);
    g_autofree char *name = g_path_get_basename(path);

    view->run = run;
    view->title = text_printable(name);
    view->cache = cache_open(run, keep);
    return view;
}

void view_free(struct view *view)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        archive_free(view->archives[stage]);
    g_clear_pointer(&view->labels, labels_free);
    cache_close(view->cache);
    g_free(view->title);
    g_free(view);
}

static bool prepare_stage(struct view *view, enum stage stage, GError **error)
{
    struct archive *archive = cache_load(view->cache, stages[stage].name);

    if (!archive) {
        progress_show("starting", 0);
        archive = cache_build(view->cache, stages[stage].name, stages[stage].build, error);
        /* A server may live for hours, so it gives back what the stage needed. */
        malloc_trim(0);
    }
    view->archives[stage] = archive;
    if (archive && stage == STAGE_TIMELINE) {
        g_autoptr(GString) saved = archive_read_document(archive, TIMELINE_LABELS);

        view->labels = labels_load(saved);
    }
    return archive != NULL;
}

bool view_prepare(struct view *view, GError **error)
{
    while (view->ready < STAGE_COUNT && prepare_stage(view, view->ready, error))
        g_atomic_int_inc(&view->ready);
    progress_clear();
    return view->ready == STAGE_COUNT;
}

int view_stages_ready(const struct view *view)
{
    return g_atomic_int_get(&view->ready);
}

bool view_check(const struct view *view, GError **error)
{
    for (int stage = 0; stage < view_stages_ready(view); stage++) {
        if (archive_is_damaged(view->archives[stage])) {
            cache_discard(view->cache, stages[stage].name);
            return fail(error, "the cached index was damaged and has been removed; run sonde view "
                               "again to rebuild it");
        }
    }
    return true;
}
