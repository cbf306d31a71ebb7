/* sieve.h - access to a region of the file as a whole, gaps included. Results are errno values. */
#pragma once
#include "engine/hints/hints.h"
#include "engine/storage/storage.h"

/* `bytes` bytes in `pieces` pieces, within `span` bytes from `offset`. */
struct region {
    int64_t offset, span, bytes, pieces;
};

/* Whether that is safe, and better than list I/O. */
bool should_sieve(struct storage *storage, const struct hints *hints, enum direction direction,
                  const struct region *region);

/* `*moved` is less than the span at the end of the file. */
int region_read(struct storage *storage, const struct region *region, char *block, int64_t *moved);

/* Under an exclusive lock: reads the region into `block` (zeros past the end of the file), calls
 * `patch`, and writes the bytes that it returns. */
int region_modify(struct storage *storage, const struct region *region, char *block,
                  char *(*patch)(void *context, char *block), void *context);
