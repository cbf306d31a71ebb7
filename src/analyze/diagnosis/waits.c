#include "analyze/diagnosis/waits.h"

#include "util/prefetch.h"

enum { EAGER_BYTES = 4096 };

struct waits {
    const struct inquiry *inquiry;
    int64_t least;
    struct timeline *timelines; /* by actor */
    GArray **finalizing;        /* struct member, by team */
    GHashTable *table;
    GPtrArray *delays;
};

static guint hash_delay(const void *key)
{
    const struct delay *delay = key;

    return (((uintptr_t)delay->late.kind * 31 + (uintptr_t)delay->late.site) >> 4) + delay->kind;
}

static gboolean same_delay(const void *left, const void *right)
{
    const struct delay *a = left, *b = right;

    return a->kind == b->kind && a->late.kind == b->late.kind && a->late.site == b->late.site;
}

static void free_delay(void *data)
{
    struct delay *delay = data;

    account_clear(&delay->account);
    g_free(delay);
}

struct waits *waits_new(const struct inquiry *inquiry)
{
    const struct ledger *ledger = inquiry->ledger;
    struct waits *waits = g_new0(struct waits, 1);

    waits->inquiry = inquiry;
    waits->least = MAX(LEAST_WAIT, inquiry->run->clock_uncertainty);
    waits->timelines = g_new0(struct timeline, ledger->actor_count);
    for (uint32_t i = 0; i < ledger->actor_count; i++) {
        waits->timelines[i].actor = &ledger->actors[i];
        waits->timelines[i].stretch.start = ledger->actors[i].process->start;
    }
    waits->finalizing = g_new0(GArray *, ledger->team_count);
    waits->table = g_hash_table_new(hash_delay, same_delay);
    waits->delays = g_ptr_array_new_with_free_func(free_delay);
    return waits;
}

void waits_free(struct waits *waits)
{
    for (uint32_t i = 0; i < waits->inquiry->ledger->team_count; i++)
        g_clear_pointer(&waits->finalizing[i], g_array_unref);
    g_free(waits->finalizing);
    g_free(waits->timelines);
    g_hash_table_unref(waits->table);
    g_ptr_array_unref(waits->delays);
    g_free(waits);
}

static struct timeline *timeline_of(struct waits *waits, const struct process *process)
{
    return &waits->timelines[ledger_actor(waits->inquiry->ledger, process)->index];
}

void waits_prefetch(struct waits *waits, const struct call *call)
{
    prefetch_bytes(timeline_of(waits, call->process), offsetof(struct timeline, spans));
}

/* A rank that came late, and one that was on time to compare it with. */
struct lateness {
    enum wait_kind kind;
    struct timeline *late;
    const struct timeline *punctual;
    struct place call;
    int64_t time, by;
};

static struct delay *find_delay(struct waits *waits, const struct lateness *lateness)
{
    struct delay key = {.kind = lateness->kind, .late = lateness->call};
    struct delay *delay = g_hash_table_lookup(waits->table, &key);

    if (!delay) {
        delay = g_memdup2(&key, sizeof key);
        g_hash_table_add(waits->table, delay);
        g_ptr_array_add(waits->delays, delay);
    }
    return delay;
}

static void blame(struct delay *delay, const struct lateness *lateness, int64_t time)
{
    const struct timeline *late = lateness->late;

    account_cell(&delay->account, late->actor)->blamed += time;
    delay->count++;
    if (time > delay->longest) {
        delay->longest = time;
        delay->waiter = lateness->punctual->call;
        delay->before = late->stretch.before_work;
        delay->region = late->region_end > lateness->time - time / 2 ? late->region : NULL;
        delay->path = late->operation.activity ? late->operation.file->path : NULL;
    }
}

/* Returns the delay if the late rank's computing is at fault. */
static struct delay *explain(struct waits *waits, const struct lateness *lateness)
{
    bool computed =
        lateness->call.kind && timeline_computing(lateness->late, lateness->time) >= waits->least;
    struct delay *delay = computed ? find_delay(waits, lateness) : NULL;
    int64_t share = timeline_explain(lateness->late, lateness->punctual, lateness->time,
                                     lateness->by, delay ? &delay->account : NULL);

    if (!delay || share == 0)
        return NULL;
    blame(delay, lateness, share);
    return delay;
}

/* A rank that is in an I/O call was on time for all that the library does within it. */
static void arrive(struct lateness *lateness)
{
    const struct timeline *late = lateness->late;

    if (late->operation.activity && late->call_start <= lateness->time &&
        lateness->time < late->call_end) {
        lateness->kind = WAIT_LATE_ARRIVAL;
        lateness->call = late->call;
        lateness->time = late->call_start;
    }
}

static void wait_for_peer(struct waits *waits, enum wait_kind kind, const struct message_end *own,
                          const struct message_end *peer, int64_t until)
{
    struct timeline *waiter = timeline_of(waits, own->process);
    struct lateness lateness = {
        kind, timeline_of(waits, peer->process), waiter, {peer->kind, peer->site}, until, 0};

    arrive(&lateness);
    lateness.by = lateness.time - MAX(own->done_start, waiter->stretch.start);
    if (lateness.by < waits->least || waiter == lateness.late)
        return;
    explain(waits, &lateness);
    timeline_wait(waiter, lateness.late, own->done_start, MIN(lateness.time, own->done_end));
}

/* A wait for several requests may last for other reasons than a small send among them. */
static bool send_can_block(const struct message *message)
{
    const struct message_end *send = &message->send;

    return !(send->kind->traits & TRAIT_BUFFERED) &&
           (send->kind->traits & TRAIT_SYNCHRONOUS || message->bytes >= EAGER_BYTES ||
            (send->kind->op == OP_SEND && !(send->kind->traits & TRAIT_NONBLOCKING)));
}

void waits_add_message(struct waits *waits, const struct message *message)
{
    const struct message_end *send = &message->send, *receive = &message->receive;

    if (receive->blocked && send->post_start - receive->done_start >= waits->least) {
        wait_for_peer(waits, WAIT_LATE_SENDER, receive, send, send->post_start);
    } else if (send->blocked && send->done_end - send->done_start >= waits->least &&
               send->done_end > receive->post_start && send_can_block(message)) {
        /* Many libraries move a large message only while its receiver is inside MPI. */
        bool held = send->done_end > receive->done_start;

        wait_for_peer(waits, WAIT_LATE_RECEIVER, send, receive,
                      held ? MAX(receive->done_start, receive->post_start) : receive->post_start);
    }
}

/* Those who came nearer to the last rank than to the typical one share the blame, as far as
 * they computed and were not themselves kept waiting. */
static void share_blame(struct waits *waits, struct delay *delay, const struct member *members,
                        size_t count)
{
    int64_t typical = members[(count - 1) / 2].start, last = members[count - 1].start;

    for (size_t i = count - 1; i-- > 0 && 2 * members[i].start > typical + last;) {
        const struct timeline *timeline = timeline_of(waits, members[i].process);
        int64_t computed = timeline_computing(timeline, members[i].start);

        account_cell(&delay->account, timeline->actor)->blamed +=
            CLAMP(computed, 0, members[i].start - typical);
    }
}

static void wait_for_last(struct waits *waits, const struct member *members, size_t count)
{
    const struct member *last = &members[count - 1], *typical = &members[(count - 1) / 2];
    struct lateness lateness = {WAIT_COLLECTIVE,
                                timeline_of(waits, last->process),
                                timeline_of(waits, typical->process),
                                {last->kind, last->site},
                                last->start,
                                0};
    bool any_waited = false;

    arrive(&lateness);
    for (size_t i = 0; i + 1 < count && !any_waited; i++)
        any_waited = members[i].wait_end >= last->start - waits->least &&
                     lateness.time - members[i].wait_start >= waits->least;
    if (!any_waited)
        return;
    lateness.by = MAX(1, lateness.time - typical->start);
    struct delay *delay = explain(waits, &lateness);

    if (delay)
        share_blame(waits, delay, members, count);
    for (size_t i = 0; i + 1 < count; i++)
        if (members[i].wait_end >= last->start - waits->least)
            timeline_wait(timeline_of(waits, members[i].process), lateness.late,
                          members[i].wait_start, MIN(lateness.time, members[i].wait_end));
}

void waits_add_collective(struct waits *waits, const struct collective *collective)
{
    const struct member *members = collective->members, *last = &members[collective->count - 1];

    if (last->start - members[0].start >= waits->least)
        wait_for_last(waits, members, collective->count);
    if ((last->kind->traits & (TRAIT_ALL_WAIT | TRAIT_NONBLOCKING | TRAIT_PERSISTENT)) ==
        TRAIT_ALL_WAIT)
        for (size_t i = 0; i < collective->count; i++)
            timeline_level(timeline_of(waits, members[i].process), last->start);
}

/* A rank that has finished waits for the job to end, whether or not its last call blocks. */
static struct member last_stop(const struct process *process, struct place place, int64_t time)
{
    return (struct member){.process = process,
                           .kind = place.kind,
                           .site = place.site,
                           .start = time,
                           .wait_start = time,
                           .wait_end = INT64_MAX};
}

static void finalize(struct waits *waits, const struct timeline *timeline)
{
    const struct team *team = timeline->actor->team;
    GArray **members = &waits->finalizing[team->index];
    struct member member =
        last_stop(timeline->actor->process, timeline->call, timeline->call_start);

    if (!*members)
        *members = g_array_new(false, false, sizeof member);
    g_array_append_val(*members, member);
    if ((*members)->len == team->size)
        wait_for_last(waits, (struct member *)(*members)->data, team->size);
}

void waits_add_call(struct waits *waits, const struct call *call, const struct operation *operation)
{
    if (call->process->rank < 0)
        return;
    struct timeline *timeline = timeline_of(waits, call->process);

    if (call->kind->op == OP_REGION) {
        timeline->region = call_name(call, FIELD_NAME);
        timeline->region_end = call->end;
        return;
    }
    bool spins = call->count > 1 && polls_spin(call->time, call->end - call->start);

    timeline_close_call(timeline);
    timeline_add_gap(timeline, call->start);
    timeline->call = (struct place){call->kind, call->site};
    timeline->call_start = call->start;
    timeline->call_end = call->end;
    timeline->call_time = spins ? call->end - call->start : call->time;
    if (operation)
        timeline->operation = *operation;
    else
        timeline->operation.activity = NULL;
    if (call->kind->op == OP_INIT)
        timeline_level(timeline, call->end);
    else if (call->kind->op == OP_FINALIZE)
        finalize(waits, timeline);
}

static int by_start(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return (a->start > b->start) - (a->start < b->start);
}

/* Ranks take different times to exit, so only I/O is blamed for a late end. */
static void wait_for_exits(struct waits *waits, const struct team *team)
{
    g_autofree struct member *members = g_new(struct member, team->size);

    for (uint32_t i = 0; i < team->size; i++) {
        struct timeline *timeline = &waits->timelines[team->first + i];
        const struct process *process = timeline->actor->process;

        timeline_close_call(timeline);
        timeline->operation.activity = NULL;
        timeline->span_count = 0; /* Its waits were charged at MPI_Finalize. */
        members[i] = last_stop(process, (struct place){0}, process->end);
    }
    qsort(members, team->size, sizeof *members, by_start);
    wait_for_last(waits, members, team->size);
}

const GPtrArray *waits_finish(struct waits *waits)
{
    const struct ledger *ledger = waits->inquiry->ledger;

    for (uint32_t i = 0; i < ledger->team_count; i++)
        wait_for_exits(waits, &ledger->teams[i]);
    return waits->delays;
}
