#include "analyze/align/links.h"

#include <math.h>

enum {
    PASSAGES_MAX = 24,
    LINKS_MIN = 1 << 16, /* the limit on links; more with many hosts */
    LINKS_PER_HOST = 32,
    LINKS_ASSURED = 4, /* to each host in each direction, however late it is first heard of */
};

static guint hash_link(const void *key)
{
    const struct link *link = key;

    return (((uint64_t)link->from << 32 | link->to) * 0x9e3779b97f4a7c15) >> 32;
}

static gboolean same_link(const void *left, const void *right)
{
    const struct link *a = left, *b = right;

    return a->from == b->from && a->to == b->to;
}

static void free_link(void *link)
{
    g_free(((struct link *)link)->passages);
    g_free(link);
}

struct links *links_new(uint32_t host_count)
{
    struct links *links = g_new(struct links, 1);

    *links =
        (struct links){host_count, g_new(GPtrArray *, host_count), g_new(GPtrArray *, host_count),
                       g_hash_table_new_full(hash_link, same_link, free_link, NULL)};
    for (uint32_t host = 0; host < host_count; host++) {
        links->outgoing[host] = g_ptr_array_new();
        links->incoming[host] = g_ptr_array_new();
    }
    return links;
}

void links_free(struct links *links)
{
    for (uint32_t host = 0; host < links->host_count; host++) {
        g_ptr_array_unref(links->outgoing[host]);
        g_ptr_array_unref(links->incoming[host]);
    }
    g_hash_table_unref(links->by_hosts);
    g_free(links->outgoing);
    g_free(links->incoming);
    g_free(links);
}

struct link *links_find(const struct links *links, uint32_t from, uint32_t to)
{
    return g_hash_table_lookup(links->by_hosts, &(struct link){.from = from, .to = to});
}

/* How far passage `at` lies below the line between its neighbours. */
static double depth_at(const struct passage *passages, uint32_t at)
{
    struct passage before = passages[at - 1], here = passages[at], after = passages[at + 1];
    double part = (here.sent - before.sent) / (after.sent - before.sent);

    return before.received - here.received + part * (after.received - before.received);
}

static void remove_passage(struct link *link, uint32_t at)
{
    link->count--;
    memmove(link->passages + at, link->passages + at + 1,
            (link->count - at) * sizeof *link->passages);
}

/* Its neighbours are tightened so as to imply it. */
static void remove_shallowest(struct link *link)
{
    uint32_t shallowest = 1;

    for (uint32_t at = 2; at + 1 < link->count; at++)
        if (depth_at(link->passages, at) < depth_at(link->passages, shallowest))
            shallowest = at;
    double depth = MAX(0, depth_at(link->passages, shallowest));

    link->passages[shallowest - 1].received -= depth;
    link->passages[shallowest + 1].received -= depth;
    remove_passage(link, shallowest);
}

static void add_to_hull(struct link *link, struct passage passage)
{
    uint32_t at = link->count;

    while (at > 0 && link->passages[at - 1].sent >= passage.sent)
        at--;
    if (at < link->count && link->passages[at].sent == passage.sent) {
        passage.received = MIN(passage.received, link->passages[at].received);
        remove_passage(link, at);
    }
    link->passages = g_renew(struct passage, link->passages, (link->count | 3) + 1);
    memmove(link->passages + at + 1, link->passages + at, (link->count - at) * sizeof passage);
    link->passages[at] = passage;
    link->count++;
    if (at > 0 && at + 1 < link->count && depth_at(link->passages, at) <= 0) {
        remove_passage(link, at);
        return;
    }
    while (at + 2 < link->count && depth_at(link->passages, at + 1) <= 0)
        remove_passage(link, at + 1);
    while (at >= 2 && depth_at(link->passages, at - 1) <= 0)
        remove_passage(link, --at);
    if (link->count > PASSAGES_MAX)
        remove_shallowest(link);
}

static bool has_room(const struct links *links, uint32_t from, uint32_t to, bool urgent)
{
    size_t limit = MAX(LINKS_MIN, (size_t)LINKS_PER_HOST * links->host_count);

    return g_hash_table_size(links->by_hosts) < (urgent ? 4 * limit : limit) ||
           links->outgoing[from]->len < LINKS_ASSURED || links->incoming[to]->len < LINKS_ASSURED;
}

bool links_add(struct links *links, uint32_t from, uint32_t to, struct passage passage,
               bool awaited, bool urgent)
{
    struct link *link = links_find(links, from, to);

    if (!link) {
        if (!has_room(links, from, to, urgent))
            return false;
        link = g_new(struct link, 1);
        *link = (struct link){.from = from, .to = to};
        g_hash_table_add(links->by_hosts, link);
        g_ptr_array_add(links->outgoing[from], link);
        g_ptr_array_add(links->incoming[to], link);
    }
    link->awaited |= awaited;
    add_to_hull(link, passage);
    return true;
}

double link_slack(const struct link *link, struct correction from, struct correction to,
                  struct passage *tightest)
{
    double least = INFINITY;

    for (uint32_t i = 0; i < link->count; i++) {
        struct passage passage = link->passages[i];
        double slack = corrected(to, passage.received) - corrected(from, passage.sent);

        if (slack < least && tightest)
            *tightest = passage;
        least = MIN(least, slack);
    }
    return least;
}
