/* roles.h - the two sides of an exchange. Every rank is a sender, and some are aggregators too.
 * Neither side ever waits: exchange.c does that for both. */
#pragma once
#include "engine/collective/exchange.h"
#include "engine/support/trace.h"

enum { TAG_PARCEL, TAG_REPLY };

/* The places of each slot's requests in the exchange's array. */
enum { SENDS = 0, REPLIES = SLOTS, INCOMING = 2 * SLOTS, REQUESTS = 3 * SLOTS };

struct sender {
    struct queue queue;
    int domains[SLOTS];
    int64_t positions[SLOTS]; /* in the transfer, of each slot's parcel */
};

struct aggregator {
    struct queue queue;
    bool awaited[SLOTS]; /* whether the slot has a turn */
    struct turn turns[SLOTS];
    struct window window;
    int64_t round; /* the window's; -1 between rounds */
    int error;     /* after which the file is left alone */
};

struct exchange {
    const struct collective *collective;
    const struct group *group;
    const struct workspace *space;
    const struct domains *domains;
    const struct transfer *transfer;
    MPI_Request requests[REQUESTS];
    struct sender sender;
    struct aggregator aggregator;
    int64_t bytes_read;
    struct rec_call phase; /* of exchange, which file access interrupts */
    bool in_phase;
};

static inline struct parcel *parcel_in(const struct exchange *exchange, char *parcels, int slot)
{
    return (struct parcel *)(parcels + slot * exchange->space->parcel_size);
}

static inline void exchange_enter_phase(struct exchange *exchange)
{
    if (!exchange->in_phase)
        exchange->phase = phase_begin(PHASE_EXCHANGE);
    exchange->in_phase = true;
}

static inline void exchange_leave_phase(struct exchange *exchange)
{
    if (exchange->in_phase)
        phase_end(exchange->phase);
    exchange->in_phase = false;
}

/* Queues the first parcel of a range of the file for `domain`, if the two meet. */
static inline void queue_first_turn(struct queue *queue, const struct domains *domains, int domain,
                                    int64_t first, int64_t end, int peer)
{
    int64_t offset = larger(first, domains->borders[domain]);

    if (offset < smaller(end, domains->borders[domain + 1]))
        queue_push(queue, (struct turn){domain_round(domains, domain, offset), offset, peer});
}

static inline void queue_next_turn(struct queue *queue, const struct domains *domains, int domain,
                                   const struct parcel *parcel, int peer)
{
    if (parcel->next != NO_MORE)
        queue_first_turn(queue, domains, domain, parcel->next, INT64_MAX, peer);
}

void sender_start(struct exchange *exchange);
/* Sends one parcel if a slot is free. Returns whether it did. */
bool sender_step(struct exchange *exchange);
/* Where the data of this rank's parcel are, or go: in the program's memory if that is contiguous,
 * else in the parcel. */
char *sender_data(const struct exchange *exchange, struct parcel *parcel, int64_t position);
/* Accounts for bytes that were read to that place. */
void sender_deliver(struct exchange *exchange, struct parcel *parcel, int64_t position,
                    int64_t bytes);

void aggregator_start(struct exchange *exchange);
/* Awaits further parcels in the slots that are free. */
void aggregator_listen(struct exchange *exchange);
/* Handles the next parcel if it is here, or ends a round. Returns whether it did either. */
bool aggregator_step(struct exchange *exchange);
