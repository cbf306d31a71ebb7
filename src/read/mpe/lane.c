/* lane.c - turns a stream's MPE events into states and marks, in order of start.
 *
 * Events wait in a short queue until the end of the first has been read. If the queue fills before
 * that, one extra reading of the stream collects the ends of all states that are too long for it.
 */
#include "read/lane.h"

#include <string.h>

#include "read/mpe/events.h"
#include "read/private.h"

enum { QUEUE_FACTOR = 8 };

struct queued_event {
    struct event event;
    uint32_t end_distance; /* in events; 0 until its end has been read */
};

struct mpe_lane {
    struct lane lane;
    struct lane_context *context;
    const struct block *blocks;
    size_t block_count;
    struct events events;
    bool exhausted;

    struct queued_event *queue; /* event n is at n % queue_size */
    uint64_t queue_size, head;
    GArray *far_ends; /* struct event, by `closes`; NULL until they are needed */
    guint next_far_end;
    struct call call;
};

static struct queued_event *queued(const struct mpe_lane *lane, uint64_t number)
{
    return &lane->queue[number & (lane->queue_size - 1)];
}

/* False if the queue is full or the stream at its end. */
static bool read_event(struct mpe_lane *lane)
{
    if (lane->exhausted || lane->events.count - lane->head == lane->queue_size)
        return false;
    struct queued_event *slot = queued(lane, lane->events.count);
    const struct event *event = &slot->event;

    lane->exhausted = !events_next(&lane->events, &slot->event);
    slot->end_distance = 0;
    if (!lane->exhausted && event->closes != NO_START && event->closes >= lane->head)
        queued(lane, event->closes)->end_distance = (uint32_t)(event->number - event->closes);
    return !lane->exhausted;
}

static int compare_starts(const void *left, const void *right)
{
    const struct event *a = left, *b = right;

    return (a->closes > b->closes) - (a->closes < b->closes);
}

static void collect_far_ends(struct mpe_lane *lane)
{
    struct events scout;
    struct event event;

    lane->far_ends = g_array_new(false, false, sizeof event);
    events_init(&scout, lane->call.process, lane->blocks, lane->block_count, lane->context->loader);
    while (events_next(&scout, &event))
        if (event.closes != NO_START && event.number - event.closes >= lane->queue_size)
            g_array_append_val(lane->far_ends, event);
    events_clear(&scout);
    g_array_sort(lane->far_ends, compare_starts);
}

/* Of the start at the head of the queue; NULL if it has none. */
static const struct event *find_end(struct mpe_lane *lane)
{
    const struct queued_event *start = queued(lane, lane->head);

    while (!start->end_distance && read_event(lane))
        continue;
    if (start->end_distance)
        return &queued(lane, lane->head + start->end_distance)->event;
    if (lane->exhausted)
        return NULL;
    if (!lane->far_ends)
        collect_far_ends(lane);
    if (lane->next_far_end == lane->far_ends->len)
        return NULL;
    const struct event *end = &g_array_index(lane->far_ends, struct event, lane->next_far_end);
    if (end->closes != lane->head)
        return NULL;
    lane->next_far_end++;
    return end;
}

static void make_mark(struct call *call, const struct event *event, const struct caption *caption)
{
    call->kind = event->role->mark_kind;
    call->site = event->site;
    call->start = call->end = event->time;
    call->thread = event->thread;
    call->ending = CALL_RETURNED;
    memset(call->values, 0, sizeof call->values);
    call->values[MPE_NAME] = caption->name;
    call->values[MPE_COLOR] = caption->color;
    call->values[MPE_FORMAT] = caption->format;
    call->values[MPE_DATA] = event->data;
    memcpy(&call->values[MPE_SHOWN_PAYLOAD], &event->payload, sizeof event->payload);
}

static void make_state(struct call *call, const struct event *start, const struct event *end)
{
    make_mark(call, start, &end->role->ended);
    call->kind = start->role->state_kind;
    call->end = MAX(end->time, start->time);
    call->values[MPE_END_DATA] = end->data;
    if (end->payload.packed_size || end->payload.bytes[0]) {
        memcpy(&call->values[MPE_REPLACED_PAYLOAD], &start->payload, sizeof start->payload);
        memcpy(&call->values[MPE_SHOWN_PAYLOAD], &end->payload, sizeof end->payload);
    }
}

/* A process that was cut off was still in the state. One that ended in order had left it unlogged,
 * at a time that nobody knows. */
static void make_unended(struct call *call, const struct event *start)
{
    make_mark(call, start, &start->role->started);
    if (process_has_ended(call->process)) {
        call->values[MPE_NAME] = start->role->never_ended;
        return;
    }
    call->kind = start->role->state_kind;
    call->ending = CALL_UNFINISHED;
    call->end = MAX(call->process->end, call->start);
}

/* False if the event at the head of the queue only ends a state. */
static bool make_call(struct mpe_lane *lane)
{
    const struct event *event = &queued(lane, lane->head)->event;
    const struct role *role = event->role;
    const struct event *end = role->starts ? find_end(lane) : NULL;

    if (end) {
        make_state(&lane->call, event, end);
    } else if (role->starts) {
        make_unended(&lane->call, event);
    } else if (!role->ends) {
        make_mark(&lane->call, event, &role->started);
    } else if (event->closes == NO_START) {
        make_mark(&lane->call, event, &role->ended);
        lane->call.values[MPE_NAME] = role->never_started;
    } else {
        return false;
    }
    return true;
}

static const struct call *next_call(struct lane *base)
{
    struct mpe_lane *lane = (struct mpe_lane *)base;
    struct call *call = &lane->call;

    for (bool made = false; !made; lane->head++) {
        if (lane->head == lane->events.count && !read_event(lane))
            return NULL;
        made = make_call(lane);
    }
    call->time = call->end - call->start;
    call->value_count = 1 + (call->values[MPE_END_DATA] ? MPE_END_DATA
                             : call->values[MPE_DATA]   ? MPE_DATA
                                                        : MPE_COLOR);
    return call;
}

static void free_lane(struct lane *base)
{
    struct mpe_lane *lane = (struct mpe_lane *)base;

    events_clear(&lane->events);
    g_clear_pointer(&lane->far_ends, g_array_unref);
    g_free(lane->queue);
    g_free(lane);
}

/* A state may have begun at any time before the cursor's range, so no block is skipped. */
struct lane *mpe_lane_new(struct lane_context *context, uint32_t number,
                          const struct process *process, const struct block *blocks, size_t count)
{
    struct mpe_lane *lane = g_new(struct mpe_lane, 1);
    size_t queue_size = (size_t)context->queue_size * QUEUE_FACTOR;

    *lane = (struct mpe_lane){.lane = {next_call, free_lane},
                              .context = context,
                              .blocks = blocks,
                              .block_count = count,
                              .queue = g_new(struct queued_event, queue_size),
                              .queue_size = queue_size,
                              .call = {.process = process, .count = 1, .lane = number}};
    events_init(&lane->events, process, blocks, count, context->loader);
    return &lane->lane;
}
