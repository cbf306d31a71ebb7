#include "analyze/hang/graph.h"

struct node {
    GArray *targets; /* guints, or NULL */
    bool one_is_enough;
};

struct graph {
    GArray *nodes;
    guint processes;
};

static struct node *node_at(const struct graph *graph, guint index)
{
    return &g_array_index(graph->nodes, struct node, index);
}

static guint edge_count(const struct node *node)
{
    return node->targets ? node->targets->len : 0;
}

static guint target(const struct node *node, guint edge)
{
    return g_array_index(node->targets, guint, edge);
}

struct graph *graph_new(guint processes)
{
    struct graph *graph = g_new(struct graph, 1);

    graph->nodes = g_array_set_size(g_array_new(false, true, sizeof(struct node)), processes);
    graph->processes = processes;
    return graph;
}

void graph_free(struct graph *graph)
{
    for (guint i = 0; i < graph->nodes->len; i++)
        graph_release(graph, i);
    g_array_unref(graph->nodes);
    g_free(graph);
}

guint graph_add_node(struct graph *graph)
{
    return g_array_set_size(graph->nodes, graph->nodes->len + 1)->len - 1;
}

void graph_add_edge(struct graph *graph, guint from, guint to)
{
    struct node *node = node_at(graph, from);

    if (!node->targets)
        node->targets = g_array_new(false, false, sizeof(guint));
    g_array_append_val(node->targets, to);
}

void graph_one_is_enough(struct graph *graph, guint node)
{
    node_at(graph, node)->one_is_enough = true;
}

void graph_release(struct graph *graph, guint node)
{
    g_clear_pointer(&node_at(graph, node)->targets, g_array_unref);
}

void graph_awaited(const struct graph *graph, guint index, GHashTable *seen, GArray *found)
{
    const struct node *node = node_at(graph, index);

    for (guint i = 0; i < edge_count(node); i++) {
        guint next = target(node, i);

        if (next < graph->processes)
            g_array_append_val(found, next);
        else if (!node_at(graph, next)->one_is_enough &&
                 g_hash_table_add(seen, GUINT_TO_POINTER(next)))
            graph_awaited(graph, next, seen, found);
    }
}

/* By node: how many of its waits can never end, even if all others get what they wait for. */
static guint *find_stuck(const struct graph *graph)
{
    guint count = graph->nodes->len, *stuck = g_new(guint, count);
    struct graph *reverse = graph_new(count);
    g_autoptr(GArray) going = g_array_new(false, false, sizeof(guint));

    for (guint i = 0; i < count; i++) {
        const struct node *node = node_at(graph, i);

        stuck[i] = node->one_is_enough ? MIN(1, edge_count(node)) : edge_count(node);
        if (stuck[i] == 0)
            g_array_append_val(going, i);
        for (guint j = 0; j < edge_count(node); j++)
            graph_add_edge(reverse, target(node, j), i);
    }
    for (guint i = 0; i < going->len; i++) {
        const struct node *waiters = node_at(reverse, g_array_index(going, guint, i));

        for (guint j = 0; j < edge_count(waiters); j++) {
            guint waiter = target(waiters, j);

            if (stuck[waiter] && --stuck[waiter] == 0)
                g_array_append_val(going, waiter);
        }
    }
    graph_free(reverse);
    return stuck;
}

/* A stuck node always has a stuck target. One that leads straight back is the last choice: a
 * receive from any rank could be served by its own, but that explains nothing. */
static guint next_stuck(const struct graph *graph, const guint *stuck, guint index, guint previous)
{
    const struct node *node = node_at(graph, index);

    for (guint i = 0; i < edge_count(node); i++)
        if (stuck[target(node, i)] && (target(node, i) != previous || index < graph->processes))
            return target(node, i);
    return previous;
}

GPtrArray *graph_deadlocks(const struct graph *graph)
{
    GPtrArray *cycles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree guint *stuck = find_stuck(graph);
    g_autofree guint *walk = g_new0(guint, graph->processes); /* that first reached each */
    g_autofree guint *next = g_new0(guint, graph->processes);

    for (guint start = 0; start < graph->processes; start++) {
        guint at = start;

        for (; stuck[at] && !walk[at]; at = next[at]) {
            walk[at] = start + 1;
            next[at] = next_stuck(graph, stuck, at, at);
            if (next[at] >= graph->processes)
                next[at] = next_stuck(graph, stuck, next[at], at);
        }
        if (walk[at] != start + 1)
            continue;
        GArray *cycle = g_array_new(false, false, sizeof(guint));
        guint member = at;

        do {
            g_array_append_val(cycle, member);
            member = next[member];
        } while (member != at);
        g_ptr_array_add(cycles, cycle);
    }
    return cycles;
}
