/* Turns calls into the ends of messages, and follows their requests. */
#include "analyze/messages.h"

#include "analyze/match/channels.h"
#include "analyze/match/requests.h"
#include "read/tally.h"
#include "util/prefetch.h"

/* The fields in which a call describes one end. */
struct side {
    bool sending;
    enum field peer, tag, bytes;
};

static const struct side sent = {true, FIELD_PEER, FIELD_TAG, FIELD_BYTES};
static const struct side received = {false, FIELD_PEER, FIELD_TAG, FIELD_BYTES};
static const struct side exchanged = {false, FIELD_SOURCE, FIELD_RECV_TAG, FIELD_RECEIVED};

struct endpoint {
    /* The ends that are not settled, by request. */
    struct end *near[NEAR_REQUESTS];
    GHashTable *older;
    int64_t comm_id; /* the latest, and its object */
    const struct comm *comm;
    /* A blocking probe does the waiting for the receive that comes next. */
    bool probed;
    int probed_peer;
    int64_t probe_start;
};

struct messages {
    const struct run *run;
    struct listeners listeners;
    struct channels *channels;
    struct endpoint *endpoints; /* by process */
    struct message_totals totals;
    GArray *open;
    bool has_logged;
    bool only_logged_sends; /* then nothing tells of a receipt, and the sends stand for messages */
};

struct messages *messages_new(const struct run *run, message_callback *matched, void *state)
{
    struct messages *messages = g_new0(struct messages, 1);

    messages->run = run;
    messages->listeners = (struct listeners){.matched = matched, .state = state};
    messages->channels = channels_new(run, &messages->listeners);
    messages->endpoints = g_new0(struct endpoint, run->processes->len);
    messages->open = g_array_new(false, false, sizeof(struct open_end));
    messages->only_logged_sends = true;
    for (guint i = 0; i < run->kinds->len; i++) {
        const struct kind *kind = run->kinds->pdata[i];

        if (kind->traits & TRAIT_LOGGED)
            messages->has_logged = true;
        if (kind->op == OP_RECV || kind->op == OP_SENDRECV ||
            (kind->op == OP_SEND && !(kind->traits & TRAIT_LOGGED)))
            messages->only_logged_sends = false;
    }
    return messages;
}

void messages_free(struct messages *messages)
{
    for (guint i = 0; i < messages->run->processes->len; i++)
        g_clear_pointer(&messages->endpoints[i].older, g_hash_table_unref);
    channels_free(messages->channels);
    g_array_unref(messages->open);
    g_free(messages->endpoints);
    g_free(messages);
}

void messages_on_pairing(struct messages *messages, message_callback *paired)
{
    messages->listeners.paired = paired;
}

const GArray *messages_open_ends(const struct messages *messages)
{
    return messages->open;
}

static struct endpoint *endpoint_of(struct messages *messages, const struct call *call)
{
    return &messages->endpoints[call->process->index];
}

void messages_prefetch(struct messages *messages, const struct call *call)
{
    prefetch_bytes(endpoint_of(messages, call), sizeof(struct endpoint));
}

static const struct comm *comm_of(struct messages *messages, const struct call *call)
{
    struct endpoint *endpoint = endpoint_of(messages, call);
    int64_t id = call_value(call, FIELD_COMM, 0);

    if (id != endpoint->comm_id) {
        endpoint->comm_id = id;
        endpoint->comm = process_comm(call->process, id);
    }
    return endpoint->comm;
}

static struct end *find_request(struct messages *messages, const struct call *call, bool take)
{
    struct endpoint *endpoint = endpoint_of(messages, call);
    int64_t request = call_value(call, FIELD_REQUEST, 0);
    struct end **near = &endpoint->near[(uint64_t)request % NEAR_REQUESTS];
    void *key = request_key(LAYER_MPI, request), *end = NULL;

    if (*near && (*near)->request == request)
        return take ? g_steal_pointer(near) : *near;
    if (!endpoint->older)
        return NULL;
    if (!take)
        return g_hash_table_lookup(endpoint->older, key);
    g_hash_table_steal_extended(endpoint->older, key, NULL, &end);
    return end;
}

static void keep_request(struct messages *messages, const struct call *call, struct end *end)
{
    struct endpoint *endpoint = endpoint_of(messages, call);
    struct end **near = &endpoint->near[(uint64_t)end->request % NEAR_REQUESTS];

    if (*near && (*near)->request != end->request) {
        if (!endpoint->older)
            endpoint->older = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(endpoint->older, request_key(LAYER_MPI, (*near)->request), *near);
    }
    *near = end;
}

static void count_receipt(struct messages *messages, struct envelope envelope, int64_t bytes)
{
    messages->totals.count++;
    messages->totals.bytes += bytes;
    if (messages->has_logged) {
        envelope.comm = NULL;
        channels_credit(messages->channels, &envelope);
    }
}

static void mark_completed(struct messages *messages, struct end *end, const struct call *call)
{
    const struct endpoint *endpoint = endpoint_of(messages, call);

    end->calls.done_start = call->start;
    end->calls.done_end = call->end;
    end->calls.done_thread = call->thread;
    end->calls.completed = true;
    end->calls.blocked = !(call->kind->traits & TRAIT_POLL);
    if (endpoint->probed && !end->sending && endpoint->probed_peer == end->envelope.source)
        end->calls.done_start = endpoint->probe_start;
}

/* `fields` is `call`, or one of its notes. */
static struct end *new_end(struct messages *messages, const struct call *call,
                           const struct call *fields, const struct side *side,
                           const struct comm *comm)
{
    struct end *end = channels_new_end(messages->channels, side->sending);
    int rank = call->process->rank, peer = call_value(fields, side->peer, PEER_OUTSIDE);

    end->calls = (struct message_end){
        .process = call->process,
        .kind = call->kind,
        .site = call->site,
        .post_start = call->start,
        .post_end = call->end,
        .done_start = call->start,
        .done_end = call->end,
        .thread = call->thread,
        .done_thread = call->thread,
    };
    end->envelope = (struct envelope){
        .comm = comm,
        .tag = call_value(fields, side->tag, 0),
        .world = call->process->world,
        .source = side->sending ? rank : peer,
        .destination = side->sending ? peer : rank,
    };
    end->bytes = call_value(fields, side->bytes, call_value(fields, FIELD_ASKED, 0));
    return end;
}

static bool names_partner(const struct side *side, int64_t peer)
{
    return peer >= 0 || (peer == PEER_ANY && !side->sending);
}

static void post_blocking(struct messages *messages, const struct call *call,
                          const struct side *side)
{
    int64_t peer = call_value(call, side->peer, PEER_OUTSIDE);
    const struct comm *comm = comm_of(messages, call);
    bool returned = call->ending == CALL_RETURNED;

    if (!comm || !names_partner(side, peer)) {
        if (returned && !side->sending && peer != PEER_NULL)
            count_receipt(messages, (struct envelope){0}, call_value(call, side->bytes, 0));
        return;
    }
    struct end *end = new_end(messages, call, call, side, comm);

    end->settled = true;
    if (returned)
        mark_completed(messages, end, call);
    if (returned && !side->sending)
        count_receipt(messages, end->envelope, end->bytes);
    channels_post(messages->channels, end);
}

/* Returns the end if it awaits its completion. */
static struct end *post_request(struct messages *messages, const struct call *call,
                                const struct call *fields, const struct side *side)
{
    int64_t peer = call_value(fields, side->peer, PEER_OUTSIDE);
    const struct comm *comm = comm_of(messages, fields);

    if (!comm || !names_partner(side, peer))
        return NULL;
    struct end *end = new_end(messages, call, fields, side, comm);
    bool followed = !side->sending || !channels_full(messages->channels);

    end->request = call_value(fields, FIELD_REQUEST, 0);
    end->settled = end->freed = !followed;
    if (followed)
        keep_request(messages, call, end);
    channels_post(messages->channels, end);
    return followed ? end : NULL;
}

static void complete_end(struct messages *messages, struct end *end, const struct call *call,
                         const struct call *fields)
{
    struct envelope actual = end->envelope;

    if (call_value(fields, FIELD_CANCELLED, 0) || call_lost_message(fields)) {
        channels_withdraw(messages->channels, end);
        return;
    }
    mark_completed(messages, end, call);
    if (!end->sending) {
        actual.source = call_value(fields, FIELD_PEER, actual.source);
        actual.tag = call_value(fields, FIELD_TAG, actual.tag);
        end->bytes = call_value(fields, FIELD_BYTES, 0);
        count_receipt(messages, actual, end->bytes);
    }
    channels_settle(messages->channels, end, actual.source, actual.tag);
}

/* A receive from another world has no end, but its message counts. */
static void count_stray(struct messages *messages, const struct call *note)
{
    const struct kind *origin = note_origin(note);

    if (origin && origin->layer == LAYER_MPI &&
        (origin->op == OP_RECV || origin->op == OP_SENDRECV) &&
        call_value(note, FIELD_PEER, PEER_NULL) != PEER_NULL &&
        !call_value(note, FIELD_CANCELLED, 0) && !call_lost_message(note))
        count_receipt(messages, (struct envelope){0}, call_value(note, FIELD_BYTES, 0));
}

static void complete(struct messages *messages, const struct call *call, const struct call *fields)
{
    struct end *end = find_request(messages, fields, true);
    struct end *twin = end ? end->twin : NULL;

    if (end)
        complete_end(messages, end, call, fields);
    else
        count_stray(messages, fields);
    if (twin)
        complete_end(messages, twin, call, fields);
}

static void give_up(struct messages *messages, struct end *end)
{
    if (end->twin)
        give_up(messages, end->twin);
    end->freed = true;
    if (end->cancelling && !end->sending)
        channels_withdraw(messages->channels, end);
    else
        channels_settle(messages->channels, end, end->envelope.source, end->envelope.tag);
}

static void start_persistent(struct messages *messages, const struct call *call,
                             const struct call *note)
{
    const struct kind *origin = note_origin(note);

    if (origin && (origin->op == OP_SEND || origin->op == OP_RECV))
        post_request(messages, call, note, origin->op == OP_SEND ? &sent : &received);
}

static void add_transfer(struct messages *messages, const struct call *call)
{
    enum op op = call->kind->op;
    const struct side *incoming = op == OP_SENDRECV ? &exchanged : &received;
    bool has_request = call_value(call, FIELD_REQUEST, 0) != 0;

    if (call->kind->traits & TRAIT_PERSISTENT || call_lost_message(call))
        return;
    if (op == OP_RECV && has_request && find_request(messages, call, false)) {
        /* A matched probe has posted it. */
        if (call->ending == CALL_RETURNED && !(call->kind->traits & TRAIT_NONBLOCKING))
            complete(messages, call, call);
    } else if (call->kind->traits & TRAIT_NONBLOCKING) {
        struct end *send = NULL, *receive = NULL;

        if (has_request && op != OP_RECV)
            send = post_request(messages, call, call, &sent);
        if (has_request && op != OP_SEND)
            receive = post_request(messages, call, call, incoming);
        if (receive)
            receive->twin = send;
    } else {
        if (op != OP_RECV)
            post_blocking(messages, call, &sent);
        if (op != OP_SEND)
            post_blocking(messages, call, incoming);
    }
}

static void add_probe(struct messages *messages, const struct call *call)
{
    struct endpoint *endpoint = endpoint_of(messages, call);

    if (call->ending != CALL_RETURNED || !call_value(call, FIELD_FOUND, 1) ||
        call_lost_message(call))
        return;
    if (call_value(call, FIELD_REQUEST, 0))
        post_request(messages, call, call, &received);
    endpoint->probed = !(call->kind->traits & TRAIT_POLL);
    endpoint->probed_peer = call_value(call, FIELD_PEER, PEER_NULL);
    endpoint->probe_start = call->start;
}

static void add_logged(struct messages *messages, const struct call *call)
{
    const struct side *side = call->kind->op == OP_SEND ? &sent : &received;

    if (call_value(call, FIELD_PEER, PEER_NULL) < 0)
        return;
    struct end *end = new_end(messages, call, call, side, NULL);

    end->settled = end->calls.completed = true;
    end->repeat = !side->sending && channels_use_credit(messages->channels, &end->envelope);
    if (side->sending ? messages->only_logged_sends : !end->repeat) {
        messages->totals.count++;
        messages->totals.bytes += end->bytes;
    }
    channels_post(messages->channels, end);
}

void messages_add(struct messages *messages, const struct call *call)
{
    struct end *end;

    if (call->kind->traits & TRAIT_LOGGED)
        add_logged(messages, call);
    if (call->kind->layer != LAYER_MPI || call->kind->traits & TRAIT_LOGGED)
        return;
    switch (call->kind->op) {
    case OP_SEND:
    case OP_RECV:
    case OP_SENDRECV:
        add_transfer(messages, call);
        break;
    case OP_PROBE:
        add_probe(messages, call);
        return;
    case OP_CANCEL:
        if ((end = find_request(messages, call, false)))
            end->cancelling = true;
        break;
    case OP_FREE:
        if ((end = find_request(messages, call, true)))
            give_up(messages, end);
        break;
    default:
        break;
    }
    for (const struct call *note = call->notes; note; note = note->notes) {
        if (note->kind->op == NOTE_DONE)
            complete(messages, call, note);
        else if (note->kind->op == NOTE_START)
            start_persistent(messages, call, note);
    }
    endpoint_of(messages, call)->probed = false;
}

static void observe(void *state, const struct call *call)
{
    messages_add(state, call);
}

struct observer messages_observer(struct messages *messages)
{
    return (struct observer){messages, observe};
}

/* The messages that a tally stands for, if it counts completed receives. */
static struct message_totals tally_receipts(const struct tally *tally)
{
    const struct kind *kind = tally->kind, *origin = kind->op == NOTE_DONE ? tally->parent : kind;
    bool exchange = kind->op == OP_SENDRECV;
    const struct counters *counters = &tally->counters;

    if (!origin || (origin->op != OP_RECV && origin->op != OP_SENDRECV) ||
        (origin->layer != LAYER_MPI && !(origin->traits & TRAIT_LOGGED)) ||
        (kind == origin && kind->traits & (TRAIT_NONBLOCKING | TRAIT_PERSISTENT)) ||
        (exchange ? tally->source : tally->peer) == PEER_NULL)
        return (struct message_totals){0};
    return (struct message_totals){.count = counters->count - counters->errors,
                                   .bytes = exchange ? counters->received : counters->bytes};
}

/* Counters cannot tell which logged messages repeat intercepted ones, so the larger sum counts. */
static void add_tallies(struct messages *messages, const struct process *process)
{
    struct message_totals *totals = &messages->totals;
    g_autoptr(GArray) tallies = process_tallies(process);
    struct message_totals logged = {0}, intercepted = {0};

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        struct message_totals *sum = tally->kind->traits & TRAIT_LOGGED ? &logged : &intercepted;
        struct message_totals receipts = tally_receipts(tally);

        if (messages->only_logged_sends && tally->kind->op == OP_SEND && tally->peer >= 0)
            receipts = (struct message_totals){.count = tally->counters.count,
                                               .bytes = tally->counters.bytes};
        sum->count += receipts.count;
        sum->bytes += receipts.bytes;
    }
    totals->count += MAX(logged.count, intercepted.count);
    totals->bytes += logged.count > intercepted.count ? logged.bytes : intercepted.bytes;
}

static void abandon_request(void *key, void *value, void *channels)
{
    struct end *end = value, *twin = end->twin;

    (void)key;
    channels_abandon(channels, end);
    if (twin)
        channels_abandon(channels, twin);
}

struct message_totals messages_finish(struct messages *messages)
{
    const GPtrArray *processes = messages->run->processes;

    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        const struct endpoint *endpoint = &messages->endpoints[process->index];

        if (endpoint->older)
            g_hash_table_foreach(endpoint->older, abandon_request, messages->channels);
        for (int slot = 0; slot < NEAR_REQUESTS; slot++)
            if (endpoint->near[slot])
                abandon_request(NULL, endpoint->near[slot], messages->channels);
        if (process->flags & (PROCESS_SUMMARY | PROCESS_OVER_LIMIT))
            add_tallies(messages, process);
    }
    channels_finish(messages->channels, &messages->totals, messages->open);
    return messages->totals;
}
