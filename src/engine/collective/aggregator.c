/* An aggregator handles parcels strictly by round and rank, so where writes overlap the highest
 * rank wins throughout. Its own data take a turn like the others', without a message. */
#include "engine/collective/roles.h"

void aggregator_start(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;
    int domain = exchange->space->domain;

    *aggregator = (struct aggregator){.queue = {exchange->space->incoming_turns, 0}, .round = -1};
    if (domain < 0 || domain >= exchange->domains->count)
        return;
    for (int i = 0; i < exchange->group->size; i++) {
        const struct summary *summary = &exchange->collective->summaries[i];
        queue_first_turn(&aggregator->queue, exchange->domains, domain, summary->first,
                         summary->end, summary->rank);
    }
}

static struct parcel *incoming(const struct exchange *exchange, int slot)
{
    return parcel_in(exchange, exchange->space->incoming_parcels, slot);
}

void aggregator_listen(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;
    const struct group *group = exchange->group;

    for (int slot = 0; slot < SLOTS && aggregator->queue.count > 0; slot++) {
        MPI_Request *request = &exchange->requests[INCOMING + slot];

        /* A slot with a request but no awaited parcel is still sending a reply. */
        if (aggregator->awaited[slot] || *request != MPI_REQUEST_NULL)
            continue;
        aggregator->awaited[slot] = true;
        aggregator->turns[slot] = queue_pop(&aggregator->queue);
        int rank = aggregator->turns[slot].peer;
        if (rank != group->rank)
            group_require(group, PMPI_Irecv(incoming(exchange, slot), exchange->space->parcel_size,
                                            MPI_BYTE, rank, TAG_PARCEL, group->comm, request));
    }
}

/* The next turn, or null. `*slot` is its slot, or -1 if it still waits for one. */
static const struct turn *next_turn(const struct aggregator *aggregator, int *slot)
{
    const struct turn *next = aggregator->queue.count > 0 ? aggregator->queue.turns : NULL;

    *slot = -1;
    for (int i = 0; i < SLOTS; i++) {
        if (aggregator->awaited[i] && (!next || turn_precedes(&aggregator->turns[i], next))) {
            next = &aggregator->turns[i];
            *slot = i;
        }
    }
    return next;
}

static void end_round(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;

    aggregator->round = -1;
    if (exchange->transfer->direction == WRITING && !aggregator->error) {
        exchange_leave_phase(exchange);
        aggregator->error = window_store(&aggregator->window);
    }
}

static void take(struct exchange *exchange, const struct parcel *parcel, const char *data)
{
    if (!exchange->aggregator.error)
        window_take(&exchange->aggregator.window, parcel, data);
}

static int64_t give(struct exchange *exchange, const struct parcel *parcel, char *data)
{
    struct aggregator *aggregator = &exchange->aggregator;

    if (!aggregator->error && window_lacks(&aggregator->window, parcel)) {
        exchange_leave_phase(exchange);
        aggregator->error = window_load(&aggregator->window, parcel);
        exchange_enter_phase(exchange);
    }
    return aggregator->error ? 0 : window_give(&aggregator->window, parcel, data);
}

static void serve_self(struct exchange *exchange, struct parcel *parcel, int64_t offset)
{
    const struct transfer *transfer = exchange->transfer;
    int64_t position =
        parcel_describe(parcel, transfer, exchange->domains, exchange->space->domain, offset);
    char *data = sender_data(exchange, parcel, position);

    if (transfer->direction == READING) {
        sender_deliver(exchange, parcel, position, give(exchange, parcel, data));
        return;
    }
    if (data == parcel_data(parcel))
        layout_gather(transfer->memory, position, parcel->bytes, transfer->buffer, data);
    take(exchange, parcel, data);
}

static void serve(struct exchange *exchange, int slot)
{
    struct aggregator *aggregator = &exchange->aggregator;
    const struct group *group = exchange->group;
    const struct turn *turn = &aggregator->turns[slot];
    struct parcel *parcel = incoming(exchange, slot);

    if (turn->peer == group->rank) {
        serve_self(exchange, parcel, turn->offset);
    } else if (exchange->transfer->direction == WRITING) {
        take(exchange, parcel, parcel_data(parcel));
    } else if (parcel->bytes > 0) {
        int64_t bytes = give(exchange, parcel, parcel_data(parcel));
        group_require(group, PMPI_Isend(parcel_data(parcel), bytes, MPI_BYTE, turn->peer, TAG_REPLY,
                                        group->comm, &exchange->requests[INCOMING + slot]));
    }
    aggregator->awaited[slot] = false;
    queue_next_turn(&aggregator->queue, exchange->domains, exchange->space->domain, parcel,
                    turn->peer);
}

bool aggregator_step(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;
    int slot;
    const struct turn *turn = next_turn(aggregator, &slot);

    if (aggregator->round >= 0 && (!turn || turn->round != aggregator->round)) {
        end_round(exchange);
        return true;
    }
    if (slot < 0 || exchange->requests[INCOMING + slot] != MPI_REQUEST_NULL)
        return false;
    if (aggregator->round < 0) {
        aggregator->round = turn->round;
        aggregator->window = window_at(exchange->collective, exchange->domains,
                                       exchange->space->domain, turn->offset);
    }
    exchange_enter_phase(exchange);
    serve(exchange, slot);
    return true;
}
