/* summary.h - the report, cut to what a page can hold, with the sums that its charts need. */
#pragma once
#include "read/run.h"
#include "view/index/archive.h"

enum summary_document {
    SUMMARY_REPORT, /* JSON: as `sonde report --json --all`, and more; see viewer/types.d.ts */
    SUMMARY_FILES,  /* the files that it lists: the indexes of their names, as uint32_t */
};

void summary_build(struct archive *archive, const struct run *run);
