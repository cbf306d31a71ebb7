#include "engine/collective/roles.h"

/* Parcels in flight to one aggregator. More would only take memory. */
enum { MOST_AHEAD = 2 };

void sender_start(struct exchange *exchange)
{
    const struct transfer *transfer = exchange->transfer;
    struct queue *queue = &exchange->sender.queue;

    *queue = (struct queue){exchange->space->outgoing_turns, 0};
    if (transfer->length == 0)
        return;
    int64_t first = transfer_first(transfer), end = transfer_end(transfer);
    for (int domain = 0; domain < exchange->domains->count; domain++)
        if (domain != exchange->space->domain)
            queue_first_turn(queue, exchange->domains, domain, first, end, domain);
}

char *sender_data(const struct exchange *exchange, struct parcel *parcel, int64_t position)
{
    if (exchange->transfer->memory->kind == LAYOUT_DENSE)
        return transfer_contiguous_data(exchange->transfer, position);
    return parcel_data(parcel);
}

void sender_deliver(struct exchange *exchange, struct parcel *parcel, int64_t position,
                    int64_t bytes)
{
    const struct transfer *transfer = exchange->transfer;

    if (transfer->memory->kind != LAYOUT_DENSE)
        layout_scatter(transfer->memory, position, bytes, transfer->buffer, parcel_data(parcel));
    exchange->bytes_read += bytes;
}

static void send_parcel(struct exchange *exchange, int slot, const struct turn *turn)
{
    const struct transfer *transfer = exchange->transfer;
    const struct group *group = exchange->group;
    struct parcel *parcel = parcel_in(exchange, exchange->space->outgoing_parcels, slot);
    int aggregator = exchange->collective->aggregators[turn->peer];
    int64_t position =
        parcel_describe(parcel, transfer, exchange->domains, turn->peer, turn->offset);
    char *end = parcel_data(parcel);

    exchange->sender.positions[slot] = position;
    if (transfer->direction == WRITING) {
        layout_gather(transfer->memory, position, parcel->bytes, transfer->buffer, end);
        end += parcel->bytes;
    } else if (parcel->bytes > 0) {
        group_require(group, PMPI_Irecv(sender_data(exchange, parcel, position), parcel->bytes,
                                        MPI_BYTE, aggregator, TAG_REPLY, group->comm,
                                        &exchange->requests[REPLIES + slot]));
    }
    group_require(group, PMPI_Isend(parcel, end - (char *)parcel, MPI_BYTE, aggregator, TAG_PARCEL,
                                    group->comm, &exchange->requests[SENDS + slot]));
    queue_next_turn(&exchange->sender.queue, exchange->domains, turn->peer, parcel, turn->peer);
}

static bool is_in_flight(const struct exchange *exchange, int slot)
{
    return exchange->requests[SENDS + slot] != MPI_REQUEST_NULL ||
           exchange->requests[REPLIES + slot] != MPI_REQUEST_NULL;
}

bool sender_step(struct exchange *exchange)
{
    struct sender *sender = &exchange->sender;
    int free_slot = -1, ahead = 0;

    if (sender->queue.count == 0)
        return false;
    for (int slot = SLOTS - 1; slot >= 0; slot--) {
        if (is_in_flight(exchange, slot))
            ahead += sender->domains[slot] == sender->queue.turns->peer;
        else
            free_slot = slot;
    }
    if (free_slot < 0 || ahead == MOST_AHEAD)
        return false;
    struct turn turn = queue_pop(&sender->queue);
    sender->domains[free_slot] = turn.peer;
    send_parcel(exchange, free_slot, &turn);
    return true;
}
