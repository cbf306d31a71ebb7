/* exchange.h - the two-phase transfer, as streams of parcels between ranks and aggregators.
 *
 * From the summaries, both ends know whether a rank's range meets a domain, and so whether a first
 * parcel comes. Each parcel says in which round the next one does. So rounds need no collective
 * call, and empty ones cost nothing.
 *
 * It cannot deadlock: senders and aggregators both follow the order (round, domain, rank), so the
 * earliest unfinished parcel has a free slot at both ends. An aggregator whose file access fails
 * goes on answering parcels. */
#pragma once
#include "engine/collective/window.h"
#include "engine/collective/workspace.h"

/* Collective. Returns this rank's errno value; the caller must agree on it with the others. */
int exchange_run(const struct collective *collective, const struct domains *domains,
                 const struct transfer *transfer, int64_t *moved);
