/* fit.c - aligns each host with one neighbour, along the tree of the quickest round trips. */
#include <math.h>

#include "analyze/align/steps.h"

enum { SEARCH_STEPS = 50 };
/* Any round trip is better evidence than a link that goes one way. */
#define ONE_WAY_COST 1e12

static const struct correction unmoved = {0, 0};

/* The links from a settled host to the one that is being fitted, and back. Either may be NULL. */
struct pair {
    const struct link *there, *back;
};

/* The offsets that keep a pair's passages in order, at some drift. */
struct range {
    double low, high;
};

static struct range offsets_at(struct pair pair, double drift)
{
    struct correction fitted = {0, drift};

    return (struct range){pair.there ? -link_slack(pair.there, unmoved, fitted, NULL) : -INFINITY,
                          pair.back ? link_slack(pair.back, fitted, unmoved, NULL) : INFINITY};
}

/* The quickest round trip. It is a concave function of the drift. */
static double room_at(struct pair pair, double drift)
{
    struct range range = offsets_at(pair, drift);

    return range.high - range.low;
}

static double roomiest_drift(struct pair pair)
{
    double low = -DRIFT_LIMIT, high = DRIFT_LIMIT;

    for (int step = 0; step < SEARCH_STEPS; step++) {
        double left = low + (high - low) * 0.45, right = high - (high - low) * 0.45;

        if (room_at(pair, left) < room_at(pair, right))
            low = left;
        else
            high = right;
    }
    return (low + high) / 2;
}

/* Clocks are taken to run alike unless a drift explains much, or more than `noise`. */
static double likeliest_drift(struct pair pair, double noise)
{
    double drift = roomiest_drift(pair), best = room_at(pair, drift), level = room_at(pair, 0);

    /* All passages one way came before all the other way, which says nothing of the drift. */
    if (fabs(drift) > 0.99 * DRIFT_LIMIT)
        return 0;
    return best - level <= noise ? 0 : drift;
}

/* The drift at which one link's least delay stays level: a made-up passage in the other direction,
 * half way through, tips the hull onto its side there. */
static double one_way_drift(struct pair pair)
{
    const struct link *link = pair.there ? pair.there : pair.back;
    struct passage first = link->passages[0], last = link->passages[link->count - 1];
    struct passage middle = {(first.received + last.received) / 2, (first.sent + last.sent) / 2};
    struct link reply = {.passages = &middle, .count = 1};

    return likeliest_drift(pair.there ? (struct pair){link, &reply} : (struct pair){&reply, link},
                           PROMPT_DELIVERY / 4);
}

/* Where one host always waits for the other, only what it waited for was delivered promptly. */
static struct correction fit_awaited(struct pair pair)
{
    double drift = one_way_drift(pair);
    struct range range = offsets_at(pair, drift);

    return (struct correction){
        pair.there ? range.low + PROMPT_DELIVERY / 2 : range.high - PROMPT_DELIVERY / 2, drift};
}

/* Maps the fitted host's clock to the settled one's uncorrected clock. */
static struct correction fit_pair(struct pair pair)
{
    bool there_awaited = pair.there && pair.there->awaited;
    bool back_awaited = pair.back && pair.back->awaited;
    double room = pair.there && pair.back ? room_at(pair, roomiest_drift(pair)) : INFINITY;

    if (room > 2 * PROMPT_DELIVERY && there_awaited != back_awaited)
        return fit_awaited(there_awaited ? (struct pair){pair.there, NULL}
                                         : (struct pair){NULL, pair.back});
    double drift = isfinite(room) ? likeliest_drift(pair, room / 8) : 0;
    struct range range = offsets_at(pair, drift);

    return (struct correction){
        isfinite(room) ? (range.low + range.high) / 2 : CLAMP(0, range.low, range.high), drift};
}

static bool keeps_order(struct pair pair, struct correction settled, struct correction fitted)
{
    return (!pair.there || link_slack(pair.there, settled, fitted, NULL) >= 0) &&
           (!pair.back || link_slack(pair.back, fitted, settled, NULL) >= 0);
}

/* Two clocks that agree with each other are moved together, or not at all. */
static struct correction fit_host(struct pair pair, struct correction settled)
{
    if (keeps_order(pair, unmoved, unmoved))
        return settled;
    struct correction relative = fit_pair(pair);

    return (struct correction){corrected(settled, relative.offset),
                               (1 + settled.drift) * (1 + relative.drift) - 1};
}

static double round_trip(const void *links, const struct link *link, bool against)
{
    struct pair pair = {link, links_find(links, link->to, link->from)};

    (void)against;
    if (!pair.back)
        return link->awaited ? 2 * PROMPT_DELIVERY : ONE_WAY_COST;
    double room = fabs(room_at(pair, roomiest_drift(pair)));

    return link->awaited || pair.back->awaited ? MIN(room, 2 * PROMPT_DELIVERY) : room;
}

void fit_clocks(const struct links *links, struct correction *clocks)
{
    struct paths tree = paths_new(links->host_count);

    for (uint32_t host = 0; host < links->host_count; host++)
        paths_grow(&tree, links, host, round_trip, links);
    for (guint i = 0; i < tree.order->len; i++) {
        uint32_t host = g_array_index(tree.order, uint32_t, i), settled = tree.previous[host];
        struct pair pair = {links_find(links, settled, host), links_find(links, host, settled)};

        clocks[host] = host == settled ? unmoved : fit_host(pair, clocks[settled]);
    }
    paths_free(&tree);
}
