/* paths.c - Dijkstra's shortest paths between hosts. */
#include <math.h>

#include "analyze/align/steps.h"

struct paths paths_new(uint32_t host_count)
{
    struct paths paths = {g_new(double, host_count), g_new(uint32_t, host_count),
                          g_array_new(false, false, sizeof(uint32_t))};

    for (uint32_t host = 0; host < host_count; host++)
        paths.distance[host] = INFINITY;
    return paths;
}

void paths_free(struct paths *paths)
{
    g_free(paths->distance);
    g_free(paths->previous);
    g_array_unref(paths->order);
}

/* The frontier's keys point into the array of distances. */
static int by_distance(const void *left, const void *right)
{
    const double *a = left, *b = right;

    return *a != *b ? (*a > *b) - (*a < *b) : (a > b) - (a < b);
}

static void reach(struct paths *paths, GTree *frontier, uint32_t host, uint32_t previous,
                  double distance)
{
    double *key = &paths->distance[host];

    if (distance >= *key || (isfinite(*key) && !g_tree_remove(frontier, key)))
        return;
    *key = distance;
    paths->previous[host] = previous;
    g_tree_insert(frontier, key, NULL);
}

void paths_grow(struct paths *paths, const struct links *links, uint32_t root, link_cost *cost,
                const void *state)
{
    g_autoptr(GTree) frontier = g_tree_new(by_distance);

    reach(paths, frontier, root, root, 0);
    while (g_tree_nnodes(frontier)) {
        const double *here = g_tree_node_key(g_tree_node_first(frontier));
        uint32_t host = (uint32_t)(here - paths->distance);

        g_tree_remove(frontier, here);
        g_array_append_val(paths->order, host);
        for (guint i = 0; i < links->outgoing[host]->len; i++) {
            const struct link *link = links->outgoing[host]->pdata[i];

            reach(paths, frontier, link->to, host, *here + cost(state, link, false));
        }
        for (guint i = 0; i < links->incoming[host]->len; i++) {
            const struct link *link = links->incoming[host]->pdata[i];

            reach(paths, frontier, link->from, host, *here + cost(state, link, true));
        }
    }
}
