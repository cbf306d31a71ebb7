/* flow.h - where and when one process's bytes went: by peer, and to files over time. */
#pragma once
#include "analyze/totals.h"
#include "read/tally.h"

struct flow {
    const struct process *process;
    GHashTable *peers; /* a receiver to its struct peer_total */
    struct peer_total *latest;
    double steps_per_nanosecond;
    int64_t curve[CURVE_STEPS][DIRECTION_COUNT];
};

/* Starts with the periods that the process counted in summary mode. */
void flow_begin(struct flow *flow, const struct process *process);
void flow_add_send(struct flow *flow, int64_t receiver, int64_t count, int64_t bytes);
void flow_add_tally(struct flow *flow, const struct tally *tally);
/* Adds the flow to the run's, and frees it. */
void flow_end(struct flow *flow, struct totals *totals);

static inline int flow_step(const struct flow *flow, int64_t time)
{
    double step = time * flow->steps_per_nanosecond;

    return (int)CLAMP(step, 0, CURVE_STEPS - 1);
}

static inline bool kind_sends(const struct kind *kind)
{
    return kind->layer == LAYER_MPI && (kind->op == OP_SEND || kind->op == OP_SENDRECV);
}

/* `call` may be a note, whose bytes count for `kind`. */
static inline void flow_add_call(struct flow *flow, const struct call *call,
                                 const struct kind *kind)
{
    bool reads = kind->op == OP_READ || kind->op == NOTE_READ;

    if (!call_has(call, FIELD_BYTES) || call->ending != CALL_RETURNED)
        return;
    int64_t bytes = call_value(call, FIELD_BYTES, 0);
    if (kind_sends(kind))
        flow_add_send(flow, call_value(call, FIELD_PEER, PEER_NULL), 1, bytes);
    else if ((kind->layer == LAYER_POSIX || kind->layer == LAYER_STDIO) &&
             (reads || kind->op == OP_WRITE || kind->op == NOTE_WRITTEN))
        flow->curve[flow_step(flow, call->end)][reads ? DIRECTION_READ : DIRECTION_WRITE] += bytes;
}
