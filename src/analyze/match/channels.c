#include "analyze/match/channels.h"

#include "util/prefetch.h"

enum {
    ENDS_MIN = 1 << 18, /* the limit on open ends, and on channels; more with many processes */
    ENDS_PER_PROCESS = 64,
    SLAB_ENDS = 512,
    RECENT_CHANNELS = 1024,
    SWEEP_MIN = 4096,
};

struct queue {
    struct end *head, *tail;
};

struct channel {
    struct envelope envelope;
    struct queue sends, receives;
    /* Ends that came before the queue's and were dropped to save memory: sends if positive,
     * receives if negative. They keep the totals exact, but give no callback. */
    int64_t forgotten;
    int64_t credit;
    uint64_t last_received; /* the sequence of the latest receive that has completed */
    struct channel *next_held;
    bool held;
};

struct channels {
    const struct listeners *listeners;
    struct roster *roster;
    GHashTable *table;
    struct channel *recent[RECENT_CHANNELS];
    struct queue *wildcards; /* by process */
    size_t process_count;
    GPtrArray *slabs;
    struct end *spare;
    size_t open, limit, sweep_at;
    uint64_t sequence;
    int64_t unmatched, backwards;
};

static guint hash_envelope(const void *key)
{
    const struct envelope *envelope = key;
    uint64_t mixed = (uintptr_t)envelope->comm + (uint64_t)envelope->tag * 0x2545f4914f6cdd1d +
                     ((uint64_t)envelope->source << 24) + (uint64_t)envelope->destination;

    return (mixed * 0x9e3779b97f4a7c15) >> 32;
}

static gboolean same_envelope(const void *left, const void *right)
{
    const struct envelope *a = left, *b = right;

    return a->comm == b->comm && a->tag == b->tag && a->source == b->source &&
           a->destination == b->destination && a->world == b->world;
}

struct channels *channels_new(const struct run *run, const struct listeners *listeners)
{
    struct channels *channels = g_new0(struct channels, 1);

    channels->listeners = listeners;
    channels->roster = roster_new(run);
    channels->table = g_hash_table_new_full(hash_envelope, same_envelope, g_free, NULL);
    channels->process_count = run->processes->len;
    channels->wildcards = g_new0(struct queue, channels->process_count);
    channels->slabs = g_ptr_array_new_with_free_func(g_free);
    channels->limit = MAX(ENDS_MIN, ENDS_PER_PROCESS * channels->process_count);
    channels->sweep_at = SWEEP_MIN;
    return channels;
}

void channels_free(struct channels *channels)
{
    roster_free(channels->roster);
    g_hash_table_unref(channels->table);
    g_ptr_array_unref(channels->slabs);
    g_free(channels->wildcards);
    g_free(channels);
}

static void release(struct channels *channels, struct end *end)
{
    end->next = channels->spare;
    channels->spare = end;
    channels->open--;
}

struct end *channels_new_end(struct channels *channels, bool sending)
{
    if (!channels->spare) {
        struct end *slab = g_new(struct end, SLAB_ENDS);

        g_ptr_array_add(channels->slabs, slab);
        channels->open += SLAB_ENDS;
        for (int i = 0; i < SLAB_ENDS; i++)
            release(channels, &slab[i]);
    }
    struct end *end = channels->spare;

    channels->spare = end->next;
    prefetch_bytes(channels->spare, sizeof *end);
    channels->open++;
    end->bytes = end->request = 0;
    end->sending = sending;
    end->settled = end->freed = end->cancelling = end->repeat = false;
    end->twin = end->partner = NULL;
    end->channel = end->held = NULL;
    end->sequence = ++channels->sequence;
    return end;
}

bool channels_full(const struct channels *channels)
{
    return channels->open > channels->limit;
}

/* Keeps the queue in order of posting. Only a resolved wildcard goes anywhere but last. */
static void enqueue(struct queue *queue, struct end *end)
{
    struct end *before = queue->tail;

    while (before && before->sequence > end->sequence)
        before = before->previous;
    end->previous = before;
    end->next = before ? before->next : queue->head;
    *(before ? &before->next : &queue->head) = end;
    *(end->next ? &end->next->previous : &queue->tail) = end;
}

static void dequeue(struct queue *queue, struct end *end)
{
    *(end->previous ? &end->previous->next : &queue->head) = end->next;
    *(end->next ? &end->next->previous : &queue->tail) = end->previous;
    end->channel = NULL;
}

static struct queue *queue_of(struct channel *channel, const struct end *end)
{
    return end->sending ? &channel->sends : &channel->receives;
}

static struct queue *wildcards_of(struct channels *channels, const struct end *end)
{
    return &channels->wildcards[end->calls.process->index];
}

static bool has_wildcard(const struct envelope *envelope)
{
    return envelope->comm && (envelope->source == PEER_ANY || envelope->tag == TAG_ANY);
}

static bool accepts(const struct envelope *pattern, const struct envelope *envelope)
{
    return pattern->comm == envelope->comm &&
           (pattern->source == PEER_ANY || pattern->source == envelope->source) &&
           (pattern->tag == TAG_ANY || pattern->tag == envelope->tag);
}

static bool has_flag(const struct channels *channels, const struct envelope *envelope,
                     unsigned flags)
{
    const struct process *from = roster_find(channels->roster, envelope->world, envelope->source);
    const struct process *to =
        roster_find(channels->roster, envelope->world, envelope->destination);

    return (from && from->flags & flags) || (to && to->flags & flags);
}

/* Ends without a partner are no fault where the partner's calls were only counted. */
static void count_unmatched(struct channels *channels, const struct envelope *envelope,
                            int64_t count)
{
    if (count && envelope->comm &&
        !has_flag(channels, envelope, PROCESS_SUMMARY | PROCESS_OVER_LIMIT))
        channels->unmatched += count;
}

static gboolean sweep_channel(void *key, void *value, void *state)
{
    struct channels *channels = state;
    struct channel *channel = key;
    bool crowded = channels->sweep_at >= channels->limit;

    (void)value;
    if (channel->sends.head || channel->receives.head || channel->held ||
        (channel->forgotten && !crowded))
        return false;
    count_unmatched(channels, &channel->envelope, ABS(channel->forgotten));
    return true;
}

/* Programs that count their steps in tags leave a trail of empty channels. */
static void sweep(struct channels *channels)
{
    g_hash_table_foreach_remove(channels->table, sweep_channel, channels);
    memset(channels->recent, 0, sizeof channels->recent);
    channels->sweep_at = MAX(SWEEP_MIN, 2 * g_hash_table_size(channels->table));
}

static struct channel *find_channel(struct channels *channels, const struct envelope *envelope)
{
    struct channel **recent = &channels->recent[hash_envelope(envelope) % RECENT_CHANNELS];

    if (*recent && same_envelope(*recent, envelope))
        return *recent;
    struct channel *channel = g_hash_table_lookup(channels->table, envelope);

    if (!channel) {
        if (g_hash_table_size(channels->table) >= channels->sweep_at)
            sweep(channels);
        channel = g_new0(struct channel, 1);
        channel->envelope = *envelope;
        g_hash_table_add(channels->table, channel);
    }
    return *recent = channel;
}

static void tell(const struct channels *channels, message_callback *listener,
                 const struct end *send, const struct end *receive)
{
    if (!listener || receive->repeat)
        return;
    struct message message = {
        .send = send->calls,
        .receive = receive->calls,
        .comm = send->envelope.comm,
        .tag = send->envelope.tag,
        .bytes = receive->calls.completed ? receive->bytes : send->bytes,
        .logged = !send->envelope.comm,
    };

    listener(channels->listeners->state, &message);
}

static void deliver(struct channels *channels, struct end *end)
{
    struct end *send = end->sending ? end : end->partner, *receive = send->partner;

    if (receive->calls.completed && !receive->repeat &&
        send->calls.post_start > receive->calls.done_end)
        channels->backwards++;
    if (receive->calls.completed || receive->freed)
        tell(channels, channels->listeners->matched, send, receive);
    else if (send->calls.completed)
        count_unmatched(channels, &send->envelope, 1);
    release(channels, send);
    release(channels, receive);
}

static void pair_heads(struct channels *channels, struct channel *channel)
{
    struct end *send = channel->sends.head, *receive = channel->receives.head;

    dequeue(&channel->sends, send);
    dequeue(&channel->receives, receive);
    send->partner = receive;
    receive->partner = send;
    tell(channels, channels->listeners->paired, send, receive);
    if (send->settled && receive->settled)
        deliver(channels, send);
}

/* Parks the channel on an earlier wildcard that may yet claim its first send, if there is one. */
static bool hold_back(struct channels *channels, struct channel *channel)
{
    const struct end *receive = channel->receives.head;
    struct end *wildcard = wildcards_of(channels, receive)->head;

    for (; wildcard && wildcard->sequence < receive->sequence; wildcard = wildcard->next) {
        if (accepts(&wildcard->envelope, &channel->envelope)) {
            channel->held = true;
            channel->next_held = wildcard->held;
            wildcard->held = channel;
            return true;
        }
    }
    return false;
}

/* A receive is sure of its message once it or a later one has completed: till then it may still
 * be cancelled. */
static bool heads_belong_together(struct channels *channels, struct channel *channel)
{
    const struct end *send = channel->sends.head, *receive = channel->receives.head;

    if (channel->forgotten || send->cancelling || receive->cancelling ||
        receive->sequence > channel->last_received)
        return false;
    return channels_full(channels) || (!channel->held && !hold_back(channels, channel));
}

static bool forget_head(struct channels *channels, struct channel *channel, struct queue *queue)
{
    struct end *end = queue->head;

    if (!end || !end->settled)
        return false;
    channel->forgotten += end->sending ? 1 : -1;
    dequeue(queue, end);
    release(channels, end);
    return true;
}

static void advance(struct channels *channels, struct channel *channel)
{
    while (channel->forgotten &&
           forget_head(channels, channel,
                       channel->forgotten > 0 ? &channel->receives : &channel->sends))
        ;
    while (channel->sends.head && channel->receives.head &&
           heads_belong_together(channels, channel))
        pair_heads(channels, channel);
    if (channels_full(channels) && !forget_head(channels, channel, &channel->sends))
        forget_head(channels, channel, &channel->receives);
}

static void note_completion(struct channel *channel, const struct end *end)
{
    if (!end->sending && end->calls.completed)
        channel->last_received = MAX(channel->last_received, end->sequence);
}

void channels_post(struct channels *channels, struct end *end)
{
    if (!end->sending && has_wildcard(&end->envelope)) {
        enqueue(wildcards_of(channels, end), end);
        return;
    }
    struct channel *channel = find_channel(channels, &end->envelope);

    end->channel = channel;
    enqueue(queue_of(channel, end), end);
    note_completion(channel, end);
    advance(channels, channel);
}

static void wake(struct channels *channels, struct channel *held)
{
    while (held) {
        struct channel *channel = held;

        held = channel->next_held;
        channel->held = false;
        advance(channels, channel);
    }
}

void channels_withdraw(struct channels *channels, struct end *end)
{
    struct channel *channel = end->channel, *held = end->held;

    if (end->partner) {
        /* It was cancelled too late to matter to the pairing. */
        channels_settle(channels, end, end->envelope.source, end->envelope.tag);
        return;
    }
    dequeue(channel ? queue_of(channel, end) : wildcards_of(channels, end), end);
    release(channels, end);
    if (channel)
        advance(channels, channel);
    wake(channels, held);
}

static void resolve_wildcard(struct channels *channels, struct end *end, int source, int64_t tag)
{
    struct channel *held = end->held;

    end->envelope.source = source;
    end->envelope.tag = tag;
    if (source < 0 || has_wildcard(&end->envelope)) {
        channels_withdraw(channels, end);
        return;
    }
    dequeue(wildcards_of(channels, end), end);
    end->held = NULL;
    channels_post(channels, end);
    wake(channels, held);
}

void channels_settle(struct channels *channels, struct end *end, int source, int64_t tag)
{
    end->settled = true;
    end->cancelling = false;
    if (end->partner) {
        if (end->partner->settled)
            deliver(channels, end);
    } else if (end->channel) {
        note_completion(end->channel, end);
        advance(channels, end->channel);
    } else {
        resolve_wildcard(channels, end, source, tag);
    }
}

void channels_credit(struct channels *channels, const struct envelope *envelope)
{
    find_channel(channels, envelope)->credit++;
}

bool channels_use_credit(struct channels *channels, const struct envelope *envelope)
{
    struct channel *channel = find_channel(channels, envelope);

    if (channel->credit == 0)
        return false;
    channel->credit--;
    return true;
}

static void add_open(GArray *open, const struct end *end)
{
    struct open_end entry = {
        .process = end->calls.process,
        .comm = end->envelope.comm,
        .request = end->request,
        .tag = end->envelope.tag,
        .peer = end->sending ? end->envelope.destination : end->envelope.source,
        .thread = end->calls.thread,
        .sending = end->sending,
        .synchronous = end->calls.kind->traits & TRAIT_SYNCHRONOUS,
        .bytes = end->bytes,
    };

    g_array_append_val(open, entry);
}

/* Removes a wildcard receive that could have taken this send, if there is one. */
static bool take_wildcard(struct channels *channels, const struct end *send)
{
    const struct process *receiver =
        roster_find(channels->roster, send->envelope.world, send->envelope.destination);
    struct queue *queue = receiver ? &channels->wildcards[receiver->index] : NULL;

    for (struct end *end = queue ? queue->head : NULL; end; end = end->next) {
        if (accepts(&end->envelope, &send->envelope)) {
            dequeue(queue, end);
            return true;
        }
    }
    return false;
}

static void finish_channel(struct channels *channels, struct channel *channel, GArray *open)
{
    int64_t unmatched = ABS(channel->forgotten);

    while (channel->sends.head && channel->receives.head) {
        channel->sends.head->settled = channel->receives.head->settled = true;
        pair_heads(channels, channel);
    }
    for (struct end *end = channel->sends.head; end; end = end->next) {
        bool done = end->calls.completed || end->freed;

        unmatched += done || process_ended_in_order(end->calls.process);
        if (!take_wildcard(channels, end) && !done)
            add_open(open, end);
    }
    for (struct end *end = channel->receives.head; end; end = end->next) {
        unmatched += end->calls.completed;
        if (!end->calls.completed && !end->freed && channel->forgotten <= 0)
            add_open(open, end);
    }
    count_unmatched(channels, &channel->envelope, unmatched);
}

void channels_abandon(struct channels *channels, struct end *end)
{
    if (end->partner)
        channels_settle(channels, end, end->envelope.source, end->envelope.tag);
}

void channels_finish(struct channels *channels, struct message_totals *totals, GArray *open)
{
    GHashTableIter iterator;
    void *channel;

    g_hash_table_iter_init(&iterator, channels->table);
    while (g_hash_table_iter_next(&iterator, &channel, NULL))
        finish_channel(channels, channel, open);
    for (size_t i = 0; i < channels->process_count; i++)
        for (struct end *end = channels->wildcards[i].head; end; end = end->next)
            add_open(open, end);
    totals->unmatched = channels->unmatched;
    totals->backwards = channels->backwards;
}
