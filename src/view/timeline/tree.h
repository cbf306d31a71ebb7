/* tree.h - a process's sketches at all resolutions that are worth keeping.
 *
 * A leaf sketches a few thousand consecutive calls, and a parent a few consecutive nodes, each in a
 * few hundred bins. So the tree is as fine as the calls are dense, and where even a leaf is too
 * coarse for a window, that window holds few enough calls to be read from the trace itself. */
#pragma once
#include "view/timeline/sketch.h"

/* For one thread, and for one process after another. */
struct tree_builder *tree_builder_new(struct archive *archive);
void tree_builder_free(struct tree_builder *builder);

void tree_begin(struct tree_builder *builder, const struct process *process);
/* In order of start. */
void tree_add(struct tree_builder *builder, const struct span *span);
void tree_end(struct tree_builder *builder);

/* Likewise for one thread. */
struct tree_reader *tree_reader_new(struct archive *archive, struct labels *labels);
void tree_reader_free(struct tree_reader *reader);

/* Appends the sketch of a process in a window. */
void tree_sketch(struct tree_reader *reader, const struct process *process,
                 const struct window *window, GString *out);

/* Trees leave the keys below this to documents. */
enum { TREE_FIRST_KEY = 256 };
