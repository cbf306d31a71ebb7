/* repair.c - pushes receivers later until no link runs backwards, as in Bellman and Ford's method.
 *
 * Hosts that push each other in a cycle cannot be satisfied by offsets. The passages of that cycle
 * then give one inequality on its hosts' drifts alone, which get the least change that meets it. */
#include <math.h>

#include "analyze/align/steps.h"

enum { DRIFT_ROUNDS = 400 };
/* Times are rounded to nanoseconds after they are corrected. */
#define ROUNDING 4.0
/* Stepping past an inequality gets inside all of them in far fewer rounds. */
#define OVERSHOOT 1.8

struct node {
    const struct link *pushed_by;
    struct passage passage; /* of that link */
    uint32_t walk;          /* 1 + the host from which the search for cycles came here */
    bool queued;
};

struct repair {
    const struct links *links;
    struct correction *clocks;
    struct node *nodes;
    GQueue queue;   /* of nodes whose outgoing links must be checked */
    double margin;  /* the slack that each link must have */
    double deficit; /* the most that a cycle of the latest round lacked, per link */
    bool hopeless;
};

static void enqueue(struct repair *repair, uint32_t host)
{
    if (!repair->nodes[host].queued)
        g_queue_push_tail(&repair->queue, &repair->nodes[host]);
    repair->nodes[host].queued = true;
}

static void push_receivers(struct repair *repair, struct node *node)
{
    const GPtrArray *outgoing = repair->links->outgoing[node - repair->nodes];

    node->queued = false;
    for (guint i = 0; i < outgoing->len; i++) {
        const struct link *link = outgoing->pdata[i];
        struct passage passage;
        double lack = repair->margin - link_slack(link, repair->clocks[link->from],
                                                  repair->clocks[link->to], &passage);

        if (lack > ROUNDING / 4) {
            repair->clocks[link->to].offset += lack;
            repair->nodes[link->to].pushed_by = link;
            repair->nodes[link->to].passage = passage;
            enqueue(repair, link->to);
        }
    }
}

static uint32_t pusher_of(const struct repair *repair, uint32_t host)
{
    return repair->nodes[host].pushed_by->from;
}

/* What a cycle gains by a unit of drift in the host that pushed this one. */
static double leverage(const struct repair *repair, uint32_t host)
{
    return repair->nodes[pusher_of(repair, host)].passage.received -
           repair->nodes[host].passage.sent;
}

/* Turns a host's clock about the time at which it was pushed. */
static void add_drift(struct repair *repair, uint32_t host, double drift)
{
    const GPtrArray *incoming = repair->links->incoming[host];

    repair->clocks[host].drift += drift;
    repair->clocks[host].offset -= drift * repair->nodes[host].passage.received;
    repair->hopeless |= !(fabs(repair->clocks[host].drift) <= 2 * DRIFT_LIMIT);
    enqueue(repair, host);
    for (guint i = 0; i < incoming->len; i++)
        enqueue(repair, ((const struct link *)incoming->pdata[i])->from);
}

static void loosen_cycle(struct repair *repair, uint32_t first)
{
    double lack = 0, squares = 0, length = 0;
    uint32_t host = first;

    do {
        struct passage passage = repair->nodes[host].passage;

        lack += repair->margin - corrected(repair->clocks[host], passage.received) +
                corrected(repair->clocks[pusher_of(repair, host)], passage.sent);
        squares += leverage(repair, host) * leverage(repair, host);
        length++;
    } while ((host = pusher_of(repair, host)) != first);
    repair->deficit = MAX(repair->deficit, lack / length);
    do {
        add_drift(repair, pusher_of(repair, host),
                  OVERSHOOT * MAX(lack, 0) * leverage(repair, host) / squares);
    } while ((host = pusher_of(repair, host)) != first);
}

/* Returns whether there were any. */
static bool loosen_cycles(struct repair *repair)
{
    struct node *nodes = repair->nodes;
    uint32_t count = repair->links->host_count;
    bool found = false;

    for (uint32_t start = 0; start < count; start++) {
        uint32_t host = start;

        for (; !nodes[host].walk && nodes[host].pushed_by; host = pusher_of(repair, host))
            nodes[host].walk = start + 1;
        if (nodes[host].walk != start + 1)
            continue;
        if (!found)
            repair->deficit = 0;
        found = true;
        loosen_cycle(repair, host);
    }
    for (uint32_t host = 0; host < count; host++) {
        nodes[host].walk = 0;
        if (found)
            nodes[host].pushed_by = NULL;
    }
    return found;
}

static bool attempt(struct repair *repair)
{
    uint32_t count = repair->links->host_count, rounds = 0;

    repair->nodes = g_new0(struct node, count);
    for (uint32_t host = 0; host < count; host++)
        enqueue(repair, host);
    while (repair->queue.length && !repair->hopeless) {
        for (uint32_t i = 0; i < count && repair->queue.length; i++)
            push_receivers(repair, g_queue_pop_head(&repair->queue));
        if (loosen_cycles(repair) && ++rounds == DRIFT_ROUNDS)
            repair->hopeless = true;
    }
    g_queue_clear(&repair->queue);
    g_free(repair->nodes);
    return !repair->hopeless;
}

double repair_clocks(const struct links *links, struct correction *clocks)
{
    size_t size = links->host_count * sizeof *clocks;
    g_autofree struct correction *fitted = g_memdup2(clocks, size);

    for (double tolerance = 0;;) {
        struct repair repair = {.links = links, .clocks = clocks, .margin = ROUNDING - tolerance};

        if (attempt(&repair))
            return tolerance;
        tolerance = MAX(2 * tolerance + ROUNDING, tolerance + repair.deficit / 2);
        memcpy(clocks, fitted, size);
    }
}
