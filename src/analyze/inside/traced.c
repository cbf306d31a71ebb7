/* traced.c - follows MPI-IO calls and their steps through the run's calls in order of start. */
#include "analyze/collectives.h"
#include "analyze/flight.h"
#include "analyze/inside/ledger.h"

/* The latest MPI-IO call of a lane, and what has been seen inside it so far. */
struct lane {
    struct entry *entry; /* NULL if that call never finished */
    int64_t start;
    int64_t step_time, message_time;
    int64_t step_end, message_end; /* of the latest ones */
    int64_t marks;
    struct flight flight;
    bool has_phases;
    const struct entry *aggregator_of;
};

struct insides {
    const struct run *run;
    struct ledger ledger;
    struct collectives *collectives;
    GArray *lanes;
};

/* Runs as the last rank enters, when just those steps of the others have been seen that began
 * earlier. The latest of them may reach beyond that moment. */
static void book_waits(void *state, const struct collective *collective)
{
    struct insides *insides = state;

    if (collective->count < MAX(collective->expected, 2))
        return;
    int64_t arrival = collective->members[collective->count - 1].start;
    for (size_t i = 0; i < collective->count; i++) {
        const struct member *member = &collective->members[i];
        const struct lane *lane = &g_array_index(insides->lanes, struct lane, member->lane);

        if (!lane->entry || lane->start != member->start || member->end < arrival)
            continue;
        int64_t in_steps = lane->step_time - MAX(lane->step_end - arrival, 0);
        lane->entry->wait_in_messages += lane->message_time - MAX(lane->message_end - arrival, 0);
        lane->entry->wait_in_gaps += arrival - member->start - in_steps;
    }
}

static int64_t bytes_of(const struct call *call)
{
    return call_value(call, FIELD_BYTES, call_value(call, FIELD_ASKED, 0));
}

static void begin_call(struct insides *insides, const struct call *call)
{
    if (call->lane >= insides->lanes->len)
        g_array_set_size(insides->lanes, call->lane + 1);
    struct lane *lane = &g_array_index(insides->lanes, struct lane, call->lane);
    const struct name *path = call_name(call, FIELD_PATH);
    struct entry *entry = lane->entry;

    if (call->ending == CALL_UNFINISHED)
        entry = NULL;
    else if (!entry || entry->inside.kind != call->kind || entry->inside.path != path)
        entry = ledger_entry(&insides->ledger, call->kind, path);
    *lane = (struct lane){
        .entry = entry, .start = call->start, .step_end = call->start, .message_end = call->start};
    if (entry) {
        entry->inside.count += call->count;
        entry->inside.time += call->time;
        entry->inside.bytes += bytes_of(call);
    }
    if (call->kind->traits & TRAIT_COLLECTIVE)
        collectives_add(insides->collectives, call);
}

/* Ranks that ROMIO lets access the file without any exchange are no aggregators. */
static bool aggregates(const struct lane *lane, const struct call *access)
{
    const struct kind *kind = lane->entry->inside.kind;

    return (kind->traits & TRAIT_COLLECTIVE) && kind_transfers(kind) &&
           kind_transfers(access->kind) &&
           (lane->marks > 0 || lane->has_phases || lane->message_time == 0);
}

static void add_step(struct insides *insides, struct lane *lane, const struct call *call)
{
    struct step step = {call->kind, call_name(call, FIELD_PATH), call->count, call->time,
                        bytes_of(call)};
    struct inside *inside = &lane->entry->inside;
    enum round_mark mark = insides->ledger.round_marks[call->kind->index];
    enum part part = entry_book(lane->entry, &step);

    lane->has_phases |= call->kind->op == OP_PHASE;
    if (mark == ENGINE_ROUND || (mark == ROMIO_ROUND && !lane->has_phases)) {
        lane->marks++;
        inside->rounds = MAX(inside->rounds, rounds_of(mark, lane->marks));
    }
    if (part == PART_COMPUTE)
        return;
    int64_t in_flight = flight_add(&lane->flight, call);

    inside->parts[PART_ACCESS] += in_flight;
    lane->step_time += call->time + in_flight;
    lane->step_end = call->end;
    if (part == PART_EXCHANGE) {
        lane->message_time += call->time;
        lane->message_end = call->end;
    }
    if (part == PART_ACCESS && lane->aggregator_of != lane->entry && aggregates(lane, call)) {
        entry_add_aggregator(lane->entry, call->process->rank);
        lane->aggregator_of = lane->entry;
    }
}

static void observe(void *state, const struct call *call)
{
    struct insides *insides = state;
    const struct call *owner = call->parent;

    if (call->kind->layer == LAYER_MPI_IO) {
        begin_call(insides, call);
        return;
    }
    while (owner && kind_is_frame(owner->kind))
        owner = owner->parent;
    if (!owner || owner->kind->layer != LAYER_MPI_IO || call->lane >= insides->lanes->len)
        return;
    struct lane *lane = &g_array_index(insides->lanes, struct lane, call->lane);
    if (lane->entry && lane->start == owner->start)
        add_step(insides, lane, call);
}

struct insides *insides_new(const struct run *run)
{
    struct insides *insides = g_new0(struct insides, 1);

    insides->run = run;
    ledger_init(&insides->ledger, run);
    insides->collectives = collectives_new(run, book_waits, insides);
    insides->lanes = g_array_new(FALSE, TRUE, sizeof(struct lane));
    return insides;
}

struct observer insides_observer(struct insides *insides)
{
    return (struct observer){insides, observe};
}

const GPtrArray *insides_finish(struct insides *insides)
{
    for (guint i = 0; i < insides->run->processes->len; i++)
        ledger_add_tallies(&insides->ledger, insides->run->processes->pdata[i]);
    ledger_settle(&insides->ledger);
    return insides->ledger.entries;
}

void insides_free(struct insides *insides)
{
    collectives_free(insides->collectives);
    ledger_clear(&insides->ledger);
    g_array_unref(insides->lanes);
    g_free(insides);
}
