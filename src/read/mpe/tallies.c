#include "read/mpe/tallies.h"

#include "read/clock.h"
#include "read/private.h"

/* All the starts, or all the ends, of one state. */
struct side {
    int64_t count;
    uint64_t tick_sum, first_tick, last_tick;
};

struct state {
    struct side starts, ends;
    struct tally tally;
};

static void add_to_side(struct side *side, const struct event_tally *event)
{
    side->first_tick = side->count ? MIN(side->first_tick, event->first_tick) : event->first_tick;
    side->last_tick = MAX(side->last_tick, event->last_tick);
    side->count = MIN(side->count + event->tally.counters.count, COUNTER_MAX);
    side->tick_sum += event->tick_sum;
}

static struct state *state_of(GHashTable *states, int32_t start_id)
{
    struct state *state = g_hash_table_lookup(states, GINT_TO_POINTER(start_id));

    if (!state)
        g_hash_table_insert(states, GINT_TO_POINTER(start_id), state = g_new0(struct state, 1));
    return state;
}

/* Time cannot be split by the line that began it, so a state with several such lines has none. */
static void add_starts(struct state *state, const struct event_tally *event)
{
    if (!state->starts.count)
        state->tally = event->tally;
    else if (state->tally.site != event->tally.site)
        state->tally.site = NULL;
    add_to_side(&state->starts, event);
}

static void take_one(struct side *side, uint64_t tick)
{
    side->count--;
    side->tick_sum -= tick;
}

/* Negative if unknown. An end before every start, and a start after every end, have no partner. */
static int64_t time_of(const struct state *state)
{
    const struct process *process = state->tally.process;
    const struct clock *clock = process->host->clock;
    struct side starts = state->starts, ends = state->ends;
    bool open = starts.last_tick > ends.last_tick;

    if (!starts.tick_sum) /* an older recorder's */
        return -1;
    if (ends.count && ends.first_tick < starts.first_tick)
        take_one(&ends, ends.first_tick);
    if (open)
        take_one(&starts, starts.last_tick);
    int64_t ticks = (int64_t)(ends.tick_sum - starts.tick_sum);
    double longest_possible = (double)ends.last_tick - (double)starts.first_tick;

    /* A kill between the two stores of one event leaves a sum far outside these bounds. */
    if (starts.count != ends.count || ticks < 0 ||
        (double)ticks > (double)starts.count * MAX(longest_possible, 0))
        return -1;
    if (open && !process_has_ended(process))
        return clock_duration(clock, ticks) +
               MAX(process->end - clock_time(clock, starts.last_tick), 0);
    return starts.count ? clock_duration(clock, ticks) : -1;
}

static void add_state(GArray *tallies, const struct state *state, const struct role *role)
{
    const struct clock *clock = state->tally.process->host->clock;
    struct tally tally = state->tally;
    int64_t time = time_of(state);

    tally.parent = tally.outer = NULL;
    tally.counters = (struct counters){
        .count = state->starts.count,
        .time = MAX(time, 0),
        .first_start = clock_time(clock, state->starts.first_tick),
        .last_end = clock_time(clock, MAX(state->starts.last_tick, state->ends.last_tick)),
        .sizes = {state->starts.count}};
    if (time >= 0)
        tally.kind = role->state_kind;
    g_array_append_val(tallies, tally);
}

void mpe_add_tallies(GArray *tallies, GArray *events)
{
    g_autoptr(GHashTable) states = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (guint i = 0; i < events->len; i++) {
        struct event_tally *event = &g_array_index(events, struct event_tally, i);
        const struct role *role = event->role;

        event->tally.region = process_name(event->tally.process, role->started.name);
        event->tally.counters.nested_time = 0;
        if (role->starts)
            add_starts(state_of(states, role->id), event);
        if (role->ends)
            add_to_side(&state_of(states, role->ended_id)->ends, event);
        if (!role->starts && !role->ends)
            g_array_append_val(tallies, event->tally);
    }
    /* In the events' order, which unlike the table's is the same every time. */
    for (guint i = 0; i < events->len; i++) {
        const struct role *role = g_array_index(events, struct event_tally, i).role;
        const struct state *state = g_hash_table_lookup(states, GINT_TO_POINTER(role->id));

        if (role->starts && state) {
            add_state(tallies, state, role);
            g_hash_table_remove(states, GINT_TO_POINTER(role->id));
        }
    }
    g_array_set_size(events, 0);
}
