#include "analyze/collectives.h"

#include "analyze/match/requests.h"
#include "analyze/match/roster.h"

enum { OPEN_MEMBERS_MIN = 1 << 18, OPEN_MEMBERS_PER_PROCESS = 16, OPEN_INSTANCE_COST = 2 };

struct instance {
    struct collective shown;
    size_t capacity;
};

/* The open instances of one communicator. */
struct sequence {
    GPtrArray *open; /* from `first` on; the one at `first` has the ordinal `closed` */
    size_t first, expected;
    int64_t closed;
    struct instance *spare;
};

/* A member's place in a sequence. */
struct seat {
    const struct comm *comm;
    struct sequence *sequence;
    int64_t next;
};

/* A non-blocking call, until its request is done. */
struct ticket {
    struct sequence *sequence;
    int64_t ordinal;
    size_t member;
};

struct attendee {
    GHashTable *seats, *tickets; /* by the id of a communicator; by request */
    int64_t recent_id;
    struct seat *recent;
};

struct collectives {
    const struct run *run;
    collective_callback *gathered, *rooted;
    void *state;
    struct roster *roster;
    struct sequence *sequences; /* by communicator */
    struct attendee *attendees; /* by process */
    size_t open_members, limit;
    bool everyone_traced;
};

struct collectives *collectives_new(const struct run *run, collective_callback *gathered,
                                    void *state)
{
    struct collectives *collectives = g_new0(struct collectives, 1);

    collectives->run = run;
    collectives->gathered = gathered;
    collectives->state = state;
    collectives->roster = roster_new(run);
    collectives->sequences = g_new0(struct sequence, run->comms->len);
    collectives->attendees = g_new0(struct attendee, run->processes->len);
    collectives->limit = MAX(OPEN_MEMBERS_MIN, OPEN_MEMBERS_PER_PROCESS * run->processes->len);
    collectives->everyone_traced = run->mode == MODE_TRACE && run->missing_ranks->len == 0;
    return collectives;
}

void collectives_on_root(struct collectives *collectives, collective_callback *rooted)
{
    collectives->rooted = rooted;
}

static void free_instance(struct instance *instance)
{
    if (instance)
        g_free(instance->shown.members);
    g_free(instance);
}

void collectives_free(struct collectives *collectives)
{
    for (guint i = 0; i < collectives->run->comms->len; i++) {
        struct sequence *sequence = &collectives->sequences[i];

        for (size_t j = sequence->first; sequence->open && j < sequence->open->len; j++)
            free_instance(sequence->open->pdata[j]);
        g_clear_pointer(&sequence->open, g_ptr_array_unref);
        free_instance(sequence->spare);
    }
    for (guint i = 0; i < collectives->run->processes->len; i++) {
        g_clear_pointer(&collectives->attendees[i].seats, g_hash_table_unref);
        g_clear_pointer(&collectives->attendees[i].tickets, g_hash_table_unref);
    }
    roster_free(collectives->roster);
    g_free(collectives->sequences);
    g_free(collectives->attendees);
    g_free(collectives);
}

static size_t count_expected(const struct collectives *collectives, const struct comm *comm)
{
    if (collectives->everyone_traced && collectives->run->worlds == 1)
        return comm_member_count(comm);
    g_autoptr(GPtrArray) members = roster_members(collectives->roster, comm);
    size_t count = 0;

    for (guint i = 0; i < members->len; i++)
        count += !(((const struct process *)members->pdata[i])->flags & PROCESS_SUMMARY);
    return count;
}

static struct seat *new_seat(struct collectives *collectives, const struct comm *comm)
{
    struct seat *seat = g_new(struct seat, 1);

    *seat = (struct seat){.comm = comm, .sequence = &collectives->sequences[comm->index]};
    if (!seat->sequence->open) {
        seat->sequence->open = g_ptr_array_new();
        seat->sequence->expected = count_expected(collectives, comm);
    }
    return seat;
}

static struct seat *find_seat(struct collectives *collectives, const struct call *call)
{
    struct attendee *attendee = &collectives->attendees[call->process->index];
    int64_t id = call_value(call, FIELD_COMM, 0);

    if (id == attendee->recent_id)
        return attendee->recent;
    const struct comm *comm = process_comm(call->process, id);

    if (!comm)
        return NULL;
    if (!attendee->seats)
        attendee->seats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct seat *seat = g_hash_table_lookup(attendee->seats, comm);

    if (!seat) {
        seat = new_seat(collectives, comm);
        g_hash_table_insert(attendee->seats, (void *)comm, seat);
    }
    attendee->recent_id = id;
    return attendee->recent = seat;
}

/* NULL if it is closed, or has not begun. */
static struct instance *find_instance(const struct sequence *sequence, int64_t ordinal)
{
    size_t index = sequence->first + (ordinal - sequence->closed);

    return ordinal >= sequence->closed && index < sequence->open->len ? sequence->open->pdata[index]
                                                                      : NULL;
}

static struct instance *open_instance(struct collectives *collectives, const struct seat *seat,
                                      const struct call *call)
{
    struct sequence *sequence = seat->sequence;
    struct instance *instance = g_steal_pointer(&sequence->spare);

    if (!instance)
        instance = g_new0(struct instance, 1);
    instance->shown = (struct collective){
        .comm = seat->comm,
        .path = call_name(call, FIELD_PATH),
        .ordinal = seat->next,
        .expected = sequence->expected,
        .members = instance->shown.members,
    };
    g_ptr_array_add(sequence->open, instance);
    collectives->open_members += OPEN_INSTANCE_COST;
    return instance;
}

static void close_oldest(struct collectives *collectives, struct sequence *sequence)
{
    struct instance *instance = sequence->open->pdata[sequence->first++];

    sequence->closed++;
    if (2 * sequence->first >= sequence->open->len) {
        g_ptr_array_remove_range(sequence->open, 0, sequence->first);
        sequence->first = 0;
    }
    collectives->gathered(collectives->state, &instance->shown);
    collectives->open_members -= instance->shown.count + OPEN_INSTANCE_COST;
    free_instance(sequence->spare);
    /* Most communicators are used a few times only, and keep nothing. */
    sequence->spare = sequence->closed > 16 ? instance : NULL;
    if (!sequence->spare)
        free_instance(instance);
}

static struct member *add_member(struct instance *instance, const struct call *call)
{
    struct collective *shown = &instance->shown;
    bool blocking = !(call->kind->traits & TRAIT_NONBLOCKING);

    if (shown->count == instance->capacity) {
        instance->capacity = MAX(2, 2 * instance->capacity);
        shown->members = g_renew(struct member, shown->members, instance->capacity);
    }
    shown->members[shown->count] = (struct member){
        .process = call->process,
        .kind = call->kind,
        .site = call->site,
        .start = call->start,
        .end = call->end,
        .wait_start = blocking ? call->start : call->end,
        .wait_end = call->end,
        .request = call_value(call, FIELD_REQUEST, 0),
        .root = call_value(call, FIELD_ROOT, PEER_NULL),
        .thread = call->thread,
        .lane = call->lane,
        .returned = call->ending == CALL_RETURNED,
    };
    return &shown->members[shown->count++];
}

static void give_ticket(struct collectives *collectives, const struct member *member,
                        struct ticket ticket)
{
    struct attendee *attendee = &collectives->attendees[member->process->index];

    if (!attendee->tickets)
        attendee->tickets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (g_hash_table_size(attendee->tickets) < 4096)
        g_hash_table_insert(attendee->tickets, request_key(LAYER_MPI, member->request),
                            g_memdup2(&ticket, sizeof ticket));
}

static void join(struct collectives *collectives, const struct call *call)
{
    struct seat *seat = find_seat(collectives, call);

    if (!seat || call->process->flags & PROCESS_SUMMARY)
        return;
    struct sequence *sequence = seat->sequence;
    struct instance *instance = find_instance(sequence, seat->next);

    if (!instance && seat->next >= sequence->closed)
        instance = open_instance(collectives, seat, call);
    seat->next++;
    if (!instance)
        return;
    const struct member *member = add_member(instance, call);
    const struct collective *shown = &instance->shown;

    collectives->open_members++;
    if (collectives->rooted && call->kind->traits & TRAIT_FROM_ROOT &&
        member->root == call->process->rank)
        collectives->rooted(collectives->state, shown);
    bool whole = shown->count >= shown->expected;

    if (!whole && collectives->open_members > collectives->limit)
        find_instance(sequence, sequence->closed)->shown.given_up = true;
    if (whole || collectives->open_members > collectives->limit)
        close_oldest(collectives, sequence);
    else if (member->request && call->kind->traits & TRAIT_NONBLOCKING)
        give_ticket(collectives, member,
                    (struct ticket){sequence, shown->ordinal, shown->count - 1});
}

static void redeem_tickets(GHashTable *tickets, const struct call *call)
{
    for (const struct call *note = call->notes; note; note = note->notes) {
        void *key = request_key(LAYER_MPI, call_value(note, FIELD_REQUEST, 0));
        const struct ticket *ticket =
            note->kind->op == NOTE_DONE ? g_hash_table_lookup(tickets, key) : NULL;

        if (!ticket)
            continue;
        struct instance *instance = find_instance(ticket->sequence, ticket->ordinal);

        if (instance) {
            struct member *member = &instance->shown.members[ticket->member];

            member->wait_start = call->kind->traits & TRAIT_POLL ? call->end : call->start;
            member->wait_end = call->end;
            member->request = 0;
        }
        g_hash_table_remove(tickets, key);
    }
}

void collectives_add(struct collectives *collectives, const struct call *call)
{
    const struct kind *kind = call->kind;

    if (kind->layer != LAYER_MPI && kind->layer != LAYER_MPI_IO)
        return;
    if (kind->traits & TRAIT_COLLECTIVE) {
        join(collectives, call);
    } else if (call->notes) {
        GHashTable *tickets = collectives->attendees[call->process->index].tickets;

        if (tickets && g_hash_table_size(tickets))
            redeem_tickets(tickets, call);
    }
}

static void observe(void *state, const struct call *call)
{
    collectives_add(state, call);
}

struct observer collectives_observer(struct collectives *collectives)
{
    return (struct observer){collectives, observe};
}

void collectives_finish(struct collectives *collectives)
{
    for (guint i = 0; i < collectives->run->comms->len; i++) {
        struct sequence *sequence = &collectives->sequences[i];

        while (sequence->open && sequence->first < sequence->open->len)
            close_oldest(collectives, sequence);
    }
}
