/* parts.h - the two observers that fill the archive of links, and how they share its keys. */
#pragma once
#include "analyze/pass.h"
#include "view/links/links.h"
#include "view/links/series.h"

enum series_sort { SERIES_MESSAGES, SERIES_WAITS, SERIES_ACCESSES };

/* A subject's records are divided into tiers, so that a wide window need not read them all. */
static inline uint64_t series_key(enum series_sort sort, uint64_t subject, unsigned tier)
{
    return (subject << 2 | sort) << 5 | tier;
}

/* Each `finish` writes what is left, and frees the observer's state. */
struct observer traffic_begin(struct archive *archive, const struct run *run);
void traffic_finish(struct observer observer);
struct observer accesses_begin(struct archive *archive, const struct run *run);
void accesses_finish(struct observer observer);
