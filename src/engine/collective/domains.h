/* domains.h - the part of the file that each aggregator accesses in one collective transfer. */
#pragma once
#include "engine/access/sieve.h"
#include "engine/collective/collective.h"

/* Domain `d` is [borders[d], borders[d + 1]), and may be empty. It is accessed a window at a time.
 * Windows are aligned in the file, and a domain's first is its round 0. */
struct domains {
    int count;
    const int64_t *borders;
    int64_t window_size;
};

/* Collective. `all` covers the ranks' transfers, and is not empty. */
struct domains domains_choose(const struct collective *collective, const struct transfer *transfer,
                              const struct region *all);

static inline int64_t domain_round(const struct domains *domains, int domain, int64_t offset)
{
    return offset / domains->window_size - domains->borders[domain] / domains->window_size;
}

static inline int64_t window_start(const struct domains *domains, int64_t offset)
{
    return offset - offset % domains->window_size;
}
