#include "record/summary.h"

#include <string.h>

#include "record/file.h"
#include "record/kernel.h"
#include "record/kind.h"
#include "record/lock.h"
#include "record/process.h"

enum {
    FIRST_ROWS = 32,
    ROWS_PER_BLOCK_MAX = 4096,
    FIRST_INDEX_SIZE = 512,
    FIRST_PERIOD_SHIFT = 14,
};

static size_t hash_key(const struct row_key *key)
{
    uint64_t hash = key->kind + key->site * 0x61c88647ULL + key->path * 0x85ebca6bULL +
                    key->parent * 0xc2b2ae35ULL + key->object * 0x27d4eb2fULL +
                    key->region * 0x165667b1ULL + (uint32_t)key->peer * 0xd3a2646dULL +
                    (uint32_t)key->source * 0xfd7046c5ULL;

    return hash * 0x9e3779b97f4a7c15 >> 32;
}

/* Member by member, so that a key just built stays in registers. */
static ALWAYS_INLINE bool same_key(const struct row_key *a, const struct row_key *b)
{
    return a->kind == b->kind && a->site == b->site && a->path == b->path && a->peer == b->peer &&
           a->parent == b->parent && a->outer == b->outer && a->object == b->object &&
           a->region == b->region && a->cause == b->cause && a->source == b->source;
}

static ALWAYS_INLINE struct row **index_entry(struct row **index, size_t size,
                                              const struct row_key *key)
{
    for (size_t hash = hash_key(key);; hash++) {
        struct row **entry = &index[hash & (size - 1)];

        if (!*entry || same_key(&(*entry)->key, key))
            return entry;
    }
}

static bool grow_index(struct summary *summary)
{
    size_t size = summary->index_size ? 2 * summary->index_size : FIRST_INDEX_SIZE;
    struct row **index = kernel_map(size * sizeof(struct row *), -1, 0);

    if (!index)
        return false;
    for (size_t i = 0; i < summary->index_size; i++)
        if (summary->index[i])
            *index_entry(index, size, &summary->index[i]->key) = summary->index[i];
    if (summary->index)
        kernel_unmap(summary->index, summary->index_size * sizeof(struct row *));
    summary->index = index;
    summary->index_size = size;
    return true;
}

static bool add_rows_block(struct summary *summary)
{
    size_t capacity = FIRST_ROWS + summary->row_count / 2;

    if (capacity > ROWS_PER_BLOCK_MAX)
        capacity = ROWS_PER_BLOCK_MAX;
    struct live *block = file_map(BLOCK_ROWS, summary->stream, capacity * sizeof(struct row));
    if (!block)
        return false;
    summary->rows_block = block;
    live_commit(block, summary->rows_blocks++, 0);
    rec_process->status->rows_blocks++;
    summary->rows_capacity = capacity;
    summary->rows_used = 0;
    return true;
}

static COLD struct row *add_row(struct summary *summary, struct row_key key)
{
    HOLD_LOCK();
    if (2 * summary->row_count >= summary->index_size && !grow_index(summary))
        return NULL;
    if (summary->rows_used == summary->rows_capacity && !add_rows_block(summary))
        return NULL;
    struct row *row = (struct row *)summary->rows_block->data + summary->rows_used++;
    row->key = key;
    live_commit(summary->rows_block, summary->rows_blocks - 1, summary->rows_used * sizeof *row);
    *index_entry(summary->index, summary->index_size, &key) = row;
    summary->row_count++;
    return row;
}

static COLD void map_thread_state(struct summary *summary)
{
    HOLD_LOCK();
    summary->thread_block = file_map(BLOCK_THREAD, summary->stream, sizeof *summary->state);
    if (!summary->thread_block)
        return;
    summary->state = (struct thread_state *)summary->thread_block->data;
    summary->state->first_tick = rec_process->first_tick;
    summary->state->period_shift = FIRST_PERIOD_SHIFT;
}

static void publish_calls(struct summary *summary, uint64_t now)
{
    size_t shown = summary->shown < SHOWN_CALLS_MAX ? summary->shown : SHOWN_CALLS_MAX;

    summary->state->last_tick = now;
    live_commit(summary->thread_block, 0,
                offsetof(struct thread_state, calls) + shown * sizeof(struct shown_call));
}

static COLD void double_periods(struct thread_state *state)
{
    for (size_t i = 0; i < PERIODS; i++) {
        for (int way = 0; way < 2; way++) {
            int64_t bytes = state->period_bytes[i][way];

            state->period_bytes[i][way] = 0;
            state->period_bytes[i / 2][way] += bytes;
        }
    }
    state->period_shift++;
}

static void add_to_period(struct thread_state *state, bool written, int64_t bytes, uint64_t now)
{
    uint64_t age = now > state->first_tick ? now - state->first_tick : 0;

    while (UNLIKELY(age >> state->period_shift >= PERIODS))
        double_periods(state);
    state->period_bytes[age >> state->period_shift][written] += bytes;
}

/* `leave` is NULL for a call that has not returned. */
static ALWAYS_INLINE int64_t value_of(const struct frame *frame, const int64_t *leave,
                                      enum field field, int64_t otherwise)
{
    const struct rec_layout *layout = &frame->kind->layout;
    unsigned index = layout->index[field];

    if (!index)
        return otherwise;
    if (index <= layout->enter_count)
        return frame->values[index];
    return leave ? leave[index - 1 - layout->enter_count] : otherwise;
}

static ALWAYS_INLINE void add_ancestry(struct row_key *key, const struct frame *frames,
                                       const struct frame *frame)
{
    while (frame-- > frames) {
        if (frame->sink == SINK_NONE)
            continue;
        if (!key->parent)
            key->parent = frame->kind->layout.id;
        if (!key->object)
            key->object = (uint32_t)value_of(frame, NULL, FIELD_OBJECT, 0);
        if (frame->kind->layer != LAYER_USER)
            key->outer = frame->kind->layout.id;
        else if (!key->region)
            key->region = (uint32_t)value_of(frame, NULL, FIELD_NAME, 0);
    }
}

static ALWAYS_INLINE struct row_key key_of(const struct frame *frames, const struct frame *frame,
                                           const int64_t *leave)
{
    struct row_key key = {.kind = frame->kind->layout.id,
                          .site = frame->site,
                          .path = (uint32_t)value_of(frame, leave, FIELD_PATH, 0),
                          .object = (uint32_t)value_of(frame, leave, FIELD_OBJECT, 0),
                          .region = (uint32_t)value_of(frame, leave, FIELD_NAME, 0),
                          .cause = (uint32_t)value_of(frame, leave, FIELD_CAUSE, 0),
                          .peer = (int32_t)value_of(frame, leave, FIELD_PEER, PEER_NULL),
                          .source = (int32_t)value_of(frame, leave, FIELD_SOURCE, PEER_NULL)};

    if (frame->kind->traits & TRAIT_NOTE) {
        key.parent = (uint32_t)value_of(frame, NULL, FIELD_ORIGIN, 0);
        key.site = (uint32_t)value_of(frame, NULL, FIELD_ORIGIN_SITE, key.site);
    }
    add_ancestry(&key, frames, frame);
    return key;
}

static void add_to_curve(struct summary *summary, const struct frame *frame, int64_t bytes,
                         uint64_t now)
{
    enum op op = frame->kind->op;

    if (op == NOTE_DONE)
        op = kind_op(value_of(frame, NULL, FIELD_ORIGIN, 0));
    if (op == OP_READ || op == NOTE_READ || op == OP_WRITE || op == NOTE_WRITTEN)
        add_to_period(summary->state, op == OP_WRITE || op == NOTE_WRITTEN, bytes, now);
}

static ALWAYS_INLINE void count(struct summary *summary, const struct frame *frames,
                                const struct frame *frame, const int64_t *leave, uint64_t now)
{
    struct row_key key = key_of(frames, frame, leave);
    struct row *row =
        summary->index ? *index_entry(summary->index, summary->index_size, &key) : NULL;
    int64_t bytes = value_of(frame, leave, FIELD_BYTES, 0);

    if (UNLIKELY(!row) && !(row = add_row(summary, key))) {
        sonde_rec_lose(1);
        return;
    }
    struct counters *counters = &row->counters;
    counters->errors += value_of(frame, leave, FIELD_ERROR, 0) != 0;
    counters->asked += value_of(frame, leave, FIELD_ASKED, bytes);
    counters->received += value_of(frame, leave, FIELD_RECEIVED, 0);
    counters->nested_time += (int64_t)frame->nested_ticks;
    counters_add(counters, (int64_t)frame->start, (int64_t)now, bytes);
    if (bytes && summary->state && frame->kind->layer >= LAYER_STDIO)
        add_to_curve(summary, frame, bytes, now);
}

void summary_enter(struct summary *summary, struct frame *frame, const int64_t *values)
{
    struct shown_call unseen, *shown = &unseen;

    if (UNLIKELY(!summary->state))
        map_thread_state(summary);
    if (LIKELY(summary->state && summary->shown < SHOWN_CALLS_MAX))
        shown = &summary->state->calls[summary->shown];
    shown->kind = frame->kind->layout.id;
    shown->site = frame->site;
    shown->start = frame->start;
    for (unsigned i = 0, total = frame->kind->layout.enter_count; i < total; i++)
        shown->values[i] = frame->values[1 + i] = values[i];
    frame->nested_ticks = 0;
    summary->shown++;
    if (LIKELY(summary->state)) {
        summary->state->thread = summary->thread;
        publish_calls(summary, frame->start);
    }
}

void summary_leave(struct summary *summary, struct frame *frames, struct frame *frame,
                   const int64_t *values, uint64_t now)
{
    if (UNLIKELY(now < frame->start))
        now = frame->start;
    summary->shown--;
    /* In this order a kill between the two cannot show one call as both finished and not. */
    if (LIKELY(summary->state))
        publish_calls(summary, now);
    count(summary, frames, frame, values, now);
    for (struct frame *parent = frame; parent-- > frames;) {
        if (parent->sink != SINK_NONE) {
            parent->nested_ticks += now - frame->start;
            break;
        }
    }
}

void summary_instant(struct summary *summary, struct frame *frames, struct frame *frame,
                     const int64_t *values)
{
    for (unsigned i = 0; i < frame->kind->layout.enter_count; i++)
        frame->values[1 + i] = values[i];
    frame->nested_ticks = 0;
    count(summary, frames, frame, NULL, frame->start);
}
