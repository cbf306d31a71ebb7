#include "read/mpe/events.h"

/* Starts of one id that may be open at once. A program that never logs the end must not use up
 * memory, so beyond this the older half is given up. */
enum { OPEN_STARTS_MAX = 1 << 17 };

void events_init(struct events *events, const struct process *process, const struct block *blocks,
                 size_t count, struct loader *loader)
{
    *events = (struct events){
        .segment = {.first_tick = 1},
        .open = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    decoder_init(&events->decoder, process, blocks, count, loader);
}

void events_clear(struct events *events)
{
    decoder_clear(&events->decoder);
    g_hash_table_unref(events->open);
}

static int64_t value_of(const struct decoded_call *call, enum field field)
{
    uint8_t position = call->kind->position[field];

    return position < call->kind->enter_count ? call->values[position] : 0;
}

static uint64_t close_latest(struct events *events, int32_t id)
{
    GArray *starts = g_hash_table_lookup(events->open, GINT_TO_POINTER(id));

    if (!starts || !starts->len)
        return NO_START;
    uint64_t number = g_array_index(starts, uint64_t, starts->len - 1);
    g_array_remove_index_fast(starts, starts->len - 1);
    return number;
}

static void open_start(struct events *events, int32_t id, uint64_t number)
{
    GArray *starts = g_hash_table_lookup(events->open, GINT_TO_POINTER(id));

    if (!starts) {
        starts = g_array_new(false, false, sizeof number);
        g_hash_table_insert(events->open, GINT_TO_POINTER(id), starts);
    }
    if (starts->len == OPEN_STARTS_MAX)
        g_array_remove_range(starts, 0, OPEN_STARTS_MAX / 2);
    g_array_append_val(starts, number);
}

static void pair(struct events *events, struct event *event)
{
    const struct role *role = event->role;

    /* A stream is reused when its thread has ended. */
    if (event->thread != events->thread)
        g_hash_table_remove_all(events->open);
    events->thread = event->thread;
    event->closes = role->ends ? close_latest(events, role->ended_id) : NO_START;
    if (role->starts)
        open_start(events, role->id, event->number);
}

bool events_next(struct events *events, struct event *event)
{
    struct decoder *decoder = &events->decoder;

    for (enum step step; (step = decoder_next(decoder)) != STEP_END;) {
        const struct decoded_call *call = &decoder->calls[decoder->depth];

        if (step != STEP_INSTANT || call->kind->op != OP_EVENT ||
            !(event->role = mpe_role(decoder->process, value_of(call, FIELD_NAME))))
            continue;
        event->site = call->site;
        event->time =
            clock_time_cached(decoder->process->host->clock, &events->segment, call->start);
        event->data = value_of(call, FIELD_DATA);
        event->thread = decoder->thread;
        event->number = events->count++;
        event->payload.packed_size = CLAMP(value_of(call, FIELD_LENGTH), 0, PAYLOAD_SIZE);
        for (int i = 0; i < PAYLOAD_WORDS; i++)
            event->payload.words[i] = value_of(call, FIELD_PAYLOAD_0 + i);
        pair(events, event);
        return true;
    }
    return false;
}
