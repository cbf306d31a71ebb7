#include "read/cursor.h"

#include "read/lane.h"
#include "read/private.h"
#include "util/prefetch.h"

/* Many lanes get short queues, so that memory stays small; that costs more scouting. */
enum { FEW_PROCESSES = 256, LONG_QUEUE = 128, SHORT_QUEUE = 32 };

/* A front in the tournament. One without a call starts after all others. */
struct player {
    int64_t start, index;
};

struct front {
    const struct call *call;
    struct lane *lane;
};

struct cursor {
    struct lane_context context;
    int64_t to;
    size_t lane_count;
    GArray *fronts; /* the next call of each lane that had any */
    /* A tournament among the fronts. Node 0 holds the winner, and every other the loser of the
     * match between the winners below it; front i plays first at node (count + i) / 2. */
    struct player *tree;
    bool started; /* the winner has been handed out */
};

static inline struct player player_of(const struct cursor *cursor, size_t index)
{
    const struct call *call = g_array_index(cursor->fronts, struct front, index).call;

    return (struct player){call ? call->start : TIME_END, (int64_t)index};
}

/* Leaves the loser at the node and returns the winner. Who wins is unpredictable, so no branch
 * depends on it. */
static inline struct player play(struct player *node, struct player other)
{
    int64_t node_wins = -(int64_t)(node->start - (node->index < other.index) < other.start);
    int64_t starts = (node->start ^ other.start) & node_wins;
    int64_t indexes = (node->index ^ other.index) & node_wins;

    *node = (struct player){node->start ^ starts, node->index ^ indexes};
    return (struct player){other.start ^ starts, other.index ^ indexes};
}

static struct player play_all_below(struct cursor *cursor, size_t node)
{
    if (node >= cursor->fronts->len)
        return player_of(cursor, node - cursor->fronts->len);
    cursor->tree[node] = play_all_below(cursor, 2 * node);
    return play(&cursor->tree[node], play_all_below(cursor, 2 * node + 1));
}

static inline void replay(struct cursor *cursor, size_t index)
{
    struct player winner = player_of(cursor, index), *tree = cursor->tree;

    for (size_t node = (cursor->fronts->len + index) / 2; node; node /= 2)
        winner = play(&tree[node], winner);
    tree[0] = winner;
}

/* Frees the lane if it has no more. */
static inline bool advance(const struct cursor *cursor, struct front *front)
{
    do {
        front->call = front->lane->next(front->lane);
    } while (front->call && front->call->end < cursor->context.from);
    if (!front->call || front->call->start > cursor->to) {
        front->lane->free(front->lane);
        *front = (struct front){NULL, NULL};
        return false;
    }
    return true;
}

static void add_lane(struct cursor *cursor, struct lane *lane)
{
    struct front front = {.lane = lane};

    cursor->lane_count++;
    if (advance(cursor, &front))
        g_array_append_val(cursor->fronts, front);
}

static void add_process(struct cursor *cursor, const struct process *process)
{
    size_t count;
    const struct block *blocks = store_blocks(process->data->stored, BLOCK_EVENTS, &count);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && blocks[end].header.stream == blocks[first].header.stream)
            end++;
        add_lane(cursor, traced_lane_new(&cursor->context, (uint32_t)cursor->lane_count, process,
                                         blocks + first, end - first));
        if (process->data->mpe_roles)
            add_lane(cursor, mpe_lane_new(&cursor->context, (uint32_t)cursor->lane_count, process,
                                          blocks + first, end - first));
    }
    blocks = store_blocks(process->data->stored, BLOCK_THREAD, &count);
    for (size_t i = 0; i < count; i++)
        add_lane(cursor, summary_lane_new(&cursor->context, (uint32_t)cursor->lane_count, process,
                                          &blocks[i]));
}

struct cursor *cursor_open(const struct process *const *processes, size_t count, int64_t from,
                           int64_t to)
{
    struct cursor *cursor = g_new(struct cursor, 1);

    *cursor = (struct cursor){
        .context = {.loader = loader_new(),
                    .from = from,
                    .queue_size = count <= FEW_PROCESSES ? LONG_QUEUE : SHORT_QUEUE},
        .to = to,
        .fronts = g_array_new(false, false, sizeof(struct front))};
    for (size_t i = 0; i < count; i++)
        add_process(cursor, processes[i]);
    cursor->tree = g_new(struct player, cursor->fronts->len);
    if (cursor->fronts->len)
        cursor->tree[0] = play_all_below(cursor, 1);
    return cursor;
}

struct cursor *cursor_open_all(const struct run *run)
{
    return cursor_open((const struct process *const *)run->processes->pdata, run->processes->len,
                       TIME_BEGINNING, TIME_END);
}

void cursor_close(struct cursor *cursor)
{
    for (guint i = 0; i < cursor->fronts->len; i++) {
        struct lane *lane = g_array_index(cursor->fronts, struct front, i).lane;

        if (lane)
            lane->free(lane);
    }
    for (struct call *note; (note = cursor->context.spare_notes); g_free(note))
        cursor->context.spare_notes = (struct call *)note->notes;
    g_array_unref(cursor->fronts);
    g_free(cursor->tree);
    loader_free(cursor->context.loader);
    g_free(cursor);
}

const struct call *cursor_next(struct cursor *cursor)
{
    struct front *fronts = (struct front *)cursor->fronts->data;

    if (!cursor->fronts->len)
        return NULL;
    size_t winner = (size_t)cursor->tree[0].index;
    if (cursor->started && fronts[winner].call) {
        advance(cursor, &fronts[winner]);
        replay(cursor, winner);
        winner = (size_t)cursor->tree[0].index;
        /* Its next call mostly lies behind this one. */
        __builtin_prefetch(fronts[winner].lane);
        prefetch_bytes(fronts[winner].call, sizeof(struct call) * 3 / 2);
    }
    cursor->started = true;
    return fronts[winner].call;
}

size_t cursor_lane_count(const struct cursor *cursor)
{
    return cursor->lane_count;
}

double cursor_progress(const struct cursor *cursor)
{
    return (double)cursor->context.blocks_read / (double)MAX(cursor->context.blocks, 1);
}
