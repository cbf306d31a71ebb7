#include "read/cursor.h"

#include "read/lane.h"
#include "read/private.h"

/* Many lanes get short queues, so that memory stays small; that costs more scouting. */
enum { FEW_PROCESSES = 256, LONG_QUEUE = 128, SHORT_QUEUE = 16 };

struct front {
    int64_t start;
    const struct call *call;
    struct lane *lane;
};

struct cursor {
    struct lane_context context;
    int64_t to;
    size_t lane_count;
    GArray *fronts; /* a heap of each lane's next call, the earliest first */
    bool started;   /* the first front has been handed out */
};

static inline bool is_before(const struct front *a, const struct front *b)
{
    return a->start < b->start || (a->start == b->start && a->call->lane < b->call->lane);
}

static inline void sift_down(struct front *heap, size_t count, size_t at)
{
    struct front moved = heap[at];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Frees the lane if it has no more. */
static inline bool advance(const struct cursor *cursor, struct front *front)
{
    do {
        front->call = front->lane->next(front->lane);
    } while (front->call && front->call->end < cursor->context.from);
    if (!front->call || front->call->start > cursor->to) {
        front->lane->free(front->lane);
        return false;
    }
    front->start = front->call->start;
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
    for (size_t i = cursor->fronts->len / 2; i-- > 0;)
        sift_down((struct front *)cursor->fronts->data, cursor->fronts->len, i);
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

        lane->free(lane);
    }
    g_array_unref(cursor->fronts);
    loader_free(cursor->context.loader);
    g_free(cursor);
}

const struct call *cursor_next(struct cursor *cursor)
{
    GArray *fronts = cursor->fronts;
    struct front *heap = (struct front *)fronts->data;

    if (cursor->started && fronts->len) {
        if (!advance(cursor, heap))
            g_array_remove_index_fast(fronts, 0);
        if (fronts->len > 1)
            sift_down(heap, fronts->len, 0);
    }
    cursor->started = true;
    return fronts->len ? heap->call : NULL;
}

size_t cursor_lane_count(const struct cursor *cursor)
{
    return cursor->lane_count;
}

double cursor_progress(const struct cursor *cursor)
{
    return (double)cursor->context.blocks_read / (double)MAX(cursor->context.blocks, 1);
}
