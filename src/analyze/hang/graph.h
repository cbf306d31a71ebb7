/* graph.h - who waits for whom. Nodes below the number given at the start are processes; further
 * ones stand for sets of them, so that n ranks that wait for n others take 2n edges. */
#pragma once
#include <glib.h>
#include <stdbool.h>

struct graph;

struct graph *graph_new(guint processes);
void graph_free(struct graph *graph);

guint graph_add_node(struct graph *graph);
/* A node waits for all those that it has edges to, unless one of them is enough. */
void graph_add_edge(struct graph *graph, guint from, guint to);
void graph_one_is_enough(struct graph *graph, guint node);
/* Takes away a node's edges. */
void graph_release(struct graph *graph, guint node);

/* Adds to `found`, as guints, the processes that a node certainly waits for. Sets that are in
 * `seen` are skipped, and others are put in it. */
void graph_awaited(const struct graph *graph, guint node, GHashTable *seen, GArray *found);
/* Cycles of processes that can never go on, each an array of guints, in an array to be freed. */
GPtrArray *graph_deadlocks(const struct graph *graph);
