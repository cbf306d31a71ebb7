/* observe.c - turns messages and collectives into passages between hosts. */
#include "analyze/align/steps.h"
#include "analyze/collectives.h"
#include "analyze/messages.h"

/* A receive that takes longer than its bytes would at 100 MB/s has been waiting. */
enum { SLOW_NANOSECONDS_PER_BYTE = 10 };

struct observation {
    const struct correction *clocks;
    struct links *links;
    struct collectives *collectives;
    int64_t messages;
    bool checking, whole;
};

static double uncorrected(const struct observation *observation, uint32_t host, int64_t time)
{
    struct correction clock = observation->clocks[host];

    return ((double)time - clock.offset) / (1 + clock.drift);
}

static void add_order(struct observation *observation, const struct process *sender, int64_t sent,
                      const struct process *receiver, int64_t received, bool awaited)
{
    uint32_t from = sender->host->index, to = receiver->host->index;

    if (from == to)
        return;
    struct passage passage = {uncorrected(observation, from, sent),
                              uncorrected(observation, to, received)};

    observation->whole &= links_add(observation->links, from, to, passage, awaited,
                                    observation->checking && received < sent);
}

static void on_message(void *state, const struct message *message)
{
    struct observation *observation = state;
    const struct message_end *send = &message->send, *receive = &message->receive;
    double waited = (double)(receive->done_end - receive->done_start) -
                    (double)message->bytes * SLOW_NANOSECONDS_PER_BYTE;

    observation->messages++;
    /* A program may log a message long after sending it. */
    if (message->logged || !receive->completed)
        return;
    add_order(observation, send->process, send->post_start, receive->process, receive->done_end,
              receive->blocked && waited > 2 * PROMPT_DELIVERY);
    if (send->completed && send->kind->traits & TRAIT_SYNCHRONOUS)
        add_order(observation, receive->process, receive->post_start, send->process, send->done_end,
                  false);
}

static int64_t duration_of(const struct member *member)
{
    return member->end - member->start;
}

/* The root, or else the member that waited least. That one came last, so comparing the others with
 * it alone says nearly as much as comparing every pair. NULL if the instance proves nothing. */
static const struct member *find_pivot(const struct collective *collective)
{
    const struct member *first = collective->members, *pivot = NULL;
    unsigned traits = collective->count ? first->kind->traits : 0;

    if (collective->comm->other_group || traits & (TRAIT_NONBLOCKING | TRAIT_PERSISTENT) ||
        !(traits & (TRAIT_ALL_WAIT | TRAIT_FROM_ROOT | TRAIT_TO_ROOT)))
        return NULL;
    for (const struct member *member = first; member < first + collective->count; member++) {
        if (member->kind->traits != traits || member->root != first->root)
            return NULL;
        if (member->returned &&
            (traits & TRAIT_ALL_WAIT ? !pivot || duration_of(member) < duration_of(pivot)
                                     : member->root == member->process->rank))
            pivot = member;
    }
    return pivot;
}

static void on_collective(void *state, const struct collective *collective)
{
    struct observation *observation = state;
    const struct member *pivot = find_pivot(collective);

    observation->whole &= !collective->given_up;
    for (size_t i = 0; pivot && i < collective->count; i++) {
        const struct member *member = &collective->members[i];
        unsigned traits = member->kind->traits;
        bool awaited = (double)duration_of(pivot) < PROMPT_DELIVERY &&
                       (double)duration_of(member) > 2 * PROMPT_DELIVERY;

        if (member->returned && !(traits & TRAIT_TO_ROOT))
            add_order(observation, pivot->process, pivot->start, member->process, member->end,
                      awaited);
        if (member->returned && !(traits & TRAIT_FROM_ROOT))
            add_order(observation, member->process, member->start, pivot->process, pivot->end,
                      false);
    }
}

/* A collective that fails, or that has nothing to move, may return without meeting anyone. */
static bool may_return_alone(const struct call *call)
{
    int64_t sent = call_value(call, FIELD_BYTES, -1);
    int64_t received = call_value(call, FIELD_RECEIVED, sent);

    if (call_value(call, FIELD_ERROR, 0))
        return true;
    return call->kind->traits & TRAIT_ALL_WAIT ? !sent || !received : sent <= 0 && !received;
}

static void add_collective(void *state, const struct call *call)
{
    struct observation *observation = state;

    if (!(call->kind->traits & TRAIT_COLLECTIVE))
        return;
    struct call shown = *call;

    if (may_return_alone(call))
        shown.ending = CALL_ABANDONED;
    collectives_add(observation->collectives, &shown);
}

bool observe_order(const struct run *run, const struct correction *clocks, bool checking,
                   struct links *links)
{
    struct observation observation = {
        .clocks = clocks, .links = links, .checking = checking, .whole = true};
    struct messages *messages = messages_new(run, on_message, &observation);
    struct observer observers[] = {messages_observer(messages), {&observation, add_collective}};

    observation.collectives = collectives_new(run, on_collective, &observation);
    pass_run(run, observers, G_N_ELEMENTS(observers));
    struct message_totals totals = messages_finish(messages);

    collectives_finish(observation.collectives);
    collectives_free(observation.collectives);
    messages_free(messages);
    return observation.whole &&
           (run->mode != MODE_TRACE || observation.messages + totals.unmatched >= totals.count);
}
