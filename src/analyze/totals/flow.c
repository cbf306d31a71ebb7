#include "analyze/totals/flow.h"

/* Spreads a period's bytes evenly over the steps that it touches. */
static void add_period(struct flow *flow, const struct io_period *period, enum direction direction,
                       int64_t bytes)
{
    int first = flow_step(flow, period->start);
    int steps = MAX(flow_step(flow, period->end) - first, 0) + 1;

    for (int i = 0; i < steps; i++)
        flow->curve[first + i][direction] += bytes / steps + (i < bytes % steps);
}

void flow_begin(struct flow *flow, const struct process *process)
{
    g_autoptr(GArray) periods = process_io_periods(process);

    flow->process = process;
    flow->peers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    flow->steps_per_nanosecond = (double)CURVE_STEPS / MAX(process->run->duration, 1);
    for (guint i = 0; i < periods->len; i++) {
        const struct io_period *period = &g_array_index(periods, struct io_period, i);

        add_period(flow, period, DIRECTION_READ, period->bytes_read);
        add_period(flow, period, DIRECTION_WRITE, period->bytes_written);
    }
}

void flow_add_send(struct flow *flow, int64_t receiver, int64_t count, int64_t bytes)
{
    if (receiver < 0 || receiver > INT_MAX)
        return;
    if (!flow->latest || flow->latest->receiver != receiver)
        flow->latest = g_hash_table_lookup(flow->peers, GINT_TO_POINTER(receiver));
    if (!flow->latest) {
        flow->latest = g_new(struct peer_total, 1);
        *flow->latest = (struct peer_total){.sender = flow->process, .receiver = (int)receiver};
        g_hash_table_insert(flow->peers, GINT_TO_POINTER(receiver), flow->latest);
    }
    flow->latest->count += count;
    flow->latest->bytes += bytes;
}

void flow_add_tally(struct flow *flow, const struct tally *tally)
{
    bool done = tally->kind->op == NOTE_DONE;
    const struct kind *kind = done ? tally->parent : tally->kind;

    /* A persistent send has its bytes in the note, any other in the call. */
    if (kind && kind_sends(kind) && done == (kind->position[FIELD_BYTES] == FIELD_ABSENT))
        flow_add_send(flow, tally->peer, tally->counters.count, tally->counters.bytes);
}

void flow_end(struct flow *flow, struct totals *totals)
{
    GHashTableIter iterator;
    void *peer;

    g_hash_table_iter_init(&iterator, flow->peers);
    while (g_hash_table_iter_next(&iterator, NULL, &peer))
        g_array_append_vals(totals->peers, peer, 1);
    g_hash_table_unref(flow->peers);
    for (int step = 0; step < CURVE_STEPS; step++) {
        for (int i = 0; i < DIRECTION_COUNT; i++)
            totals->curve[step][i] += flow->curve[step][i];
    }
}
