/* timeline.h - the index of the timeline: one reading of each process, on several threads. */
#pragma once
#include "view/timeline/labels.h"
#include "view/window.h"

enum timeline_document {
    TIMELINE_OUTLINE, /* JSON: the run, its processes and their rows, labels and charts */
    TIMELINE_HEAT_MAP,
    TIMELINE_LABELS,
};

void timeline_build(struct archive *archive, const struct run *run);

/* For each process of the window, its index and its sketch (see sketch.h). Gives up, with NULL,
 * once that is larger than `size_limit`. */
GString *timeline_spans(struct archive *archive, struct labels *labels, const struct run *run,
                        const struct window *window, size_t size_limit);
