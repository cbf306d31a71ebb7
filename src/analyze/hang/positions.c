#include "analyze/hang/positions.h"

#include "analyze/diagnosis/inquiry.h"
#include "read/tally.h"

void positions_init(struct positions *positions, const struct run *run)
{
    *positions = (struct positions){g_new0(struct position, run->processes->len),
                                    run->processes->len, 0, 0, 0};
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];

        positions->all[process->index] = (struct position){
            .process = process,
            .where = BETWEEN_CALLS,
            .since = process->start,
            .progressed = process->start,
            .mpi_thread = NO_THREAD,
        };
    }
}

void positions_clear(struct positions *positions)
{
    for (size_t i = 0; i < positions->count; i++)
        g_clear_pointer(&positions->all[i].requests, g_hash_table_unref);
    g_free(positions->all);
}

static void await_request(struct position *position, int64_t request)
{
    if (!request)
        return;
    if (!position->requests)
        position->requests = g_hash_table_new(NULL, NULL);
    g_hash_table_add(position->requests, GSIZE_TO_POINTER(request));
}

static void block_in(struct position *position, const struct call *call)
{
    position->blocking = *call;
    position->blocking.notes = position->blocking.parent = NULL;
    g_clear_pointer(&position->requests, g_hash_table_unref);
    if (call->kind->op == OP_COMPLETE)
        await_request(position, call_value(call, FIELD_REQUEST, 0));
    for (const struct call *note = call->notes; note; note = note->notes)
        if (note->kind->op == NOTE_PENDING)
            await_request(position, call_value(note, FIELD_REQUEST, 0));
}

static bool is_mpi(const struct kind *kind)
{
    return kind->layer == LAYER_MPI || kind->layer == LAYER_MPI_IO;
}

/* Of several threads in calls, the one in MPI says most. */
static void add_unfinished(struct position *position, const struct call *call)
{
    if (call_is_outermost(call)) {
        if (position->where == IN_CALL && (position->blocking.kind || !is_mpi(call->kind)))
            return;
        bool goes_on_polling = call->kind->traits & TRAIT_POLL && position->where == POLLING;

        position->where = call->kind->traits & TRAIT_POLL ? POLLING : IN_CALL;
        position->kind = call->kind;
        position->inner = NULL;
        position->site = call->site;
        position->path = call_name(call, FIELD_PATH);
        position->since = goes_on_polling ? position->since : call->start;
        position->thread = call->thread;
    }
    if (position->where != IN_CALL || call->thread != position->thread)
        return;
    if (!call_is_outermost(call) && call->kind->layer != LAYER_INTERNAL)
        position->inner = call->kind;
    if (is_mpi(call->kind))
        block_in(position, call);
}

static void add_finished(struct position *position, const struct kind *kind,
                         const struct site *site, int64_t since, bool in_vain)
{
    if (position->where == IN_CALL)
        return;
    if (!in_vain || position->where != POLLING)
        position->since = since;
    position->where = in_vain ? POLLING : BETWEEN_CALLS;
    position->kind = kind;
    position->site = site;
}

void positions_add(struct positions *positions, const struct call *call)
{
    struct position *position = &positions->all[call->process->index];
    bool in_vain = poll_failed(call);

    if (is_mpi(call->kind) && position->mpi_thread != call->thread)
        position->mpi_thread =
            position->mpi_thread == NO_THREAD ? (int64_t)call->thread : SEVERAL_THREADS;
    if (!in_vain) {
        positions->longest_lull =
            MAX(positions->longest_lull, call->start - positions->latest_start);
        positions->latest_start = call->start;
    }
    if (call->ending == CALL_UNFINISHED) {
        if (call->kind->layer != LAYER_USER)
            add_unfinished(position, call);
        if (!in_vain)
            position->progressed = MAX(position->progressed, call->start);
        return;
    }
    if (!in_vain)
        position->progressed = MAX(position->progressed, call->end);
    if (call_is_outermost(call))
        add_finished(position, call->kind, call->site, in_vain ? call->start : call->end, in_vain);
}

static void add_tallies(struct position *position)
{
    g_autoptr(GArray) tallies = process_tallies(position->process);
    const struct tally *latest = NULL;

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (!(tally->kind->traits & TRAIT_POLL))
            position->progressed = MAX(position->progressed, tally->counters.last_end);
        if ((!tally->parent || tally->parent->layer == LAYER_USER) &&
            tally->kind->layer != LAYER_USER && !(tally->kind->traits & TRAIT_NOTE) &&
            (!latest || tally->counters.last_end > latest->counters.last_end))
            latest = tally;
    }
    if (latest)
        add_finished(position, latest->kind, latest->site, position->progressed,
                     latest->kind->traits & TRAIT_POLL);
}

void positions_finish(struct positions *positions)
{
    for (size_t i = 0; i < positions->count; i++) {
        struct position *position = &positions->all[i];
        const struct process *process = position->process;

        if (process->flags & (PROCESS_SUMMARY | PROCESS_OVER_LIMIT))
            add_tallies(position);
        if (process->flags & (PROCESS_EXITED | PROCESS_REPLACED) && position->where != IN_CALL) {
            position->where = ENDED;
            position->since = process->end;
        }
        positions->last_progress = MAX(positions->last_progress, position->progressed);
    }
    /* Counters do not keep the lulls, and the unfinished calls alone would show false ones. */
    if (positions->count && positions->all->process->run->mode == MODE_SUMMARY)
        positions->longest_lull = 0;
}
