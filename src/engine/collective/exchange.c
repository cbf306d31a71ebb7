#include "engine/collective/roles.h"

static bool has_requests(const struct exchange *exchange)
{
    for (int i = 0; i < REQUESTS; i++)
        if (exchange->requests[i] != MPI_REQUEST_NULL)
            return true;
    return false;
}

static void receive_reply(struct exchange *exchange, int slot, const MPI_Status *status)
{
    int bytes;

    group_require(exchange->group, PMPI_Get_count(status, MPI_BYTE, &bytes));
    sender_deliver(exchange, parcel_in(exchange, exchange->space->outgoing_parcels, slot),
                   exchange->sender.positions[slot], bytes);
}

/* Finished requests become MPI_REQUEST_NULL, which is how the two sides see them. */
static void complete_requests(struct exchange *exchange, bool wait)
{
    MPI_Status statuses[REQUESTS];
    int indices[REQUESTS], count;

    group_require(exchange->group, (wait ? PMPI_Waitsome : PMPI_Testsome)(
                                       REQUESTS, exchange->requests, &count, indices, statuses));
    for (int i = 0; i < count; i++)
        if (indices[i] >= REPLIES && indices[i] < REPLIES + SLOTS)
            receive_reply(exchange, indices[i] - REPLIES, &statuses[i]);
}

static void start(struct exchange *exchange)
{
    struct rec_call phase = phase_begin(PHASE_REQUESTS);

    for (int i = 0; i < REQUESTS; i++)
        exchange->requests[i] = MPI_REQUEST_NULL;
    aggregator_start(exchange);
    aggregator_listen(exchange);
    sender_start(exchange);
    while (sender_step(exchange))
        continue;
    phase_end(phase);
}

/* Polling between the steps of such an exchange would take longer than they do. */
static bool is_small(const struct domains *domains)
{
    return domains->borders[domains->count] - domains->borders[0] <= 64 * KIB;
}

/* The next rounds' messages are posted before each step, and so travel during file access. */
static bool advance(struct exchange *exchange)
{
    aggregator_listen(exchange);
    while (sender_step(exchange))
        continue;
    bool busy = aggregator_step(exchange);
    if (!has_requests(exchange))
        return busy;
    if (busy && is_small(exchange->domains))
        return true;
    exchange_enter_phase(exchange);
    complete_requests(exchange, !busy);
    return true;
}

int exchange_run(const struct collective *collective, const struct domains *domains,
                 const struct transfer *transfer, int64_t *moved)
{
    struct exchange exchange = {.collective = collective,
                                .group = collective->group,
                                .space = collective->workspace,
                                .domains = domains,
                                .transfer = transfer};

    start(&exchange);
    while (advance(&exchange))
        continue;
    exchange_leave_phase(&exchange);
    *moved = transfer->direction == WRITING ? transfer->length : exchange.bytes_read;
    return exchange.aggregator.error;
}
