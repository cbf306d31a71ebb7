/* overlapping-writes: ranks write the same bytes, and nothing orders the writes.
 *
 * Two writes count as ordered if the first writer signalled after its write (a send, a collective,
 * an unlock) before the second heard anything ahead of its own. Whether that very signal reached
 * it is not checked, so a race can be missed, but none is made up. */
#include <fcntl.h>
#include <inttypes.h>

#include "analyze/diagnosis/faults.h"
#include "analyze/diagnosis/ranges.h"
#include "analyze/diagnosis/rule.h"

enum { RIVALS = 4, EPOCHS_MAX = 1 << 18 };

/* The writes of one activity between two moments at which their rank communicates. */
struct epoch {
    const struct io_activity *activity;
    const struct actor *actor;
    int64_t heard, signalled;
    uint32_t earlier; /* the actor's previous epoch that also awaits a signal, or 0 */
};

struct writer {
    int64_t heard;
    int64_t completed_at; /* the start of its latest collective call that the others waited for */
    uint32_t open;        /* its latest epoch that awaits a signal, or 0 */
};

struct overlaps {
    struct inquiry *inquiry;
    struct ranges *ranges;
    struct faults *faults;
    GArray *epochs;         /* number 0 is unused */
    struct writer *writers; /* by actor */
    bool *atomic;           /* by the index of a path */
};

static struct epoch *epoch_at(const struct overlaps *overlaps, uint32_t index)
{
    return &g_array_index(overlaps->epochs, struct epoch, index);
}

/* In these folders, one path on two hosts is two files. */
static bool are_private_copies(const struct name *path, const struct actor *a,
                               const struct actor *b)
{
    return (g_str_has_prefix(path->text, "/tmp/") || g_str_has_prefix(path->text, "/var/tmp/") ||
            g_str_has_prefix(path->text, "/dev/shm/")) &&
           g_strcmp0(a->process->host->name, b->process->host->name) != 0;
}

static void compare(struct overlaps *overlaps, const struct range *a, const struct range *b)
{
    if (a->owner == b->owner)
        return;
    const struct epoch *first = epoch_at(overlaps, a->owner),
                       *second = epoch_at(overlaps, b->owner);
    const struct run *run = overlaps->inquiry->run;

    if (first->actor == second->actor || first->actor->team != second->actor->team ||
        first->signalled - run->clock_uncertainty <= second->heard ||
        second->signalled - run->clock_uncertainty <= first->heard ||
        are_private_copies(run->names->pdata[a->file], first->actor, second->actor))
        return;
    const struct io_activity *activity = second->activity;
    struct fault key = {activity->kind, activity->site, activity->family,
                        .path = run->names->pdata[a->file]};
    struct fault *fault = faults_add(overlaps->faults, key, second->actor->rank, 1);

    faults_add(overlaps->faults, key, first->actor->rank, 0);
    if (!fault->example)
        fault->example = g_strdup_printf(
            "Rank %d (%s) and rank %d (%s) both write bytes %" PRId64 " to %" PRId64,
            first->actor->rank, phrase_call(run, first->activity->kind, first->activity->site).text,
            second->actor->rank, phrase_call(run, activity->kind, activity->site).text, b->start,
            MIN(a->end, b->end) - 1);
}

/* Equal starts stay in order of time, so the latest few that reach a range are its likely rivals.
 */
static void sweep(void *state, const struct range *ranges, size_t count)
{
    const struct range *rivals[RIVALS];
    int rival_count = 0;

    for (const struct range *range = ranges; range < ranges + count; range++) {
        int kept = 0;

        for (int i = 0; i < rival_count; i++) {
            if (rivals[i]->end <= range->start)
                continue;
            compare(state, rivals[i], range);
            if (i > 0 || rival_count < RIVALS)
                rivals[kept++] = rivals[i];
        }
        rivals[kept] = range;
        rival_count = kept + 1;
    }
}

static void *begin(struct inquiry *inquiry)
{
    struct overlaps *overlaps = g_new(struct overlaps, 1);

    *overlaps = (struct overlaps){
        .inquiry = inquiry,
        .ranges = ranges_new(inquiry->ledger, sweep, overlaps),
        .faults = faults_new(),
        .epochs = g_array_set_size(g_array_new(false, true, sizeof(struct epoch)), 1),
        .writers = g_new0(struct writer, inquiry->ledger->actor_count),
        .atomic = g_new0(bool, inquiry->run->names->len),
    };
    return overlaps;
}

static void flush(struct overlaps *overlaps)
{
    ranges_flush(overlaps->ranges);
    for (guint i = 1; i < overlaps->epochs->len; i++)
        overlaps->writers[epoch_at(overlaps, i)->actor->index].open = 0;
    g_array_set_size(overlaps->epochs, 1);
}

static uint32_t find_epoch(struct overlaps *overlaps, const struct actor *actor,
                           const struct io_activity *activity)
{
    struct writer *writer = &overlaps->writers[actor->index];
    uint32_t index = writer->open;

    for (int tries = 0; index && tries < 4; tries++, index = epoch_at(overlaps, index)->earlier)
        if (epoch_at(overlaps, index)->activity == activity &&
            epoch_at(overlaps, index)->heard == writer->heard)
            return index;
    struct epoch epoch = {activity, actor, writer->heard, INT64_MAX, writer->open};

    g_array_append_val(overlaps->epochs, epoch);
    return writer->open = overlaps->epochs->len - 1;
}

static void add_write(struct overlaps *overlaps, const struct actor *actor, const struct call *call,
                      const struct operation *operation)
{
    if (!ranges_wanted(call, operation) || !process_is_whole(call->process) ||
        call->kind->traits & TRAIT_SHARED_POINTER || overlaps->atomic[operation->file->path->index])
        return;
    ranges_add(overlaps->ranges, overlaps->inquiry->activities->extents, call, operation,
               find_epoch(overlaps, actor, operation->activity));
    if (ranges_full(overlaps->ranges) || overlaps->epochs->len > EPOCHS_MAX)
        flush(overlaps);
}

static void communicate(struct overlaps *overlaps, struct writer *writer, const struct call *call)
{
    enum op op = call->kind->op;

    if (op != OP_RECV && op != OP_PROBE && op != OP_LOCK) {
        for (uint32_t i = writer->open; i; i = epoch_at(overlaps, i)->earlier)
            epoch_at(overlaps, i)->signalled = call->start;
        writer->open = 0;
    }
    if (op != OP_SEND && op != OP_UNLOCK)
        writer->heard = call->start == writer->completed_at ? call->start : call->end;
}

/* A member hears nothing that was signalled after the last one came, however late it returns. The
 * last one's call is yet to be watched. */
static void gather(void *state, const struct collective *collective)
{
    struct overlaps *overlaps = state;
    const struct member *last = &collective->members[collective->count - 1];

    for (const struct member *member = collective->members; member <= last; member++) {
        struct writer *writer =
            &overlaps->writers[ledger_actor(overlaps->inquiry->ledger, member->process)->index];

        if (member == last)
            writer->completed_at = last->start;
        else if (writer->heard == member->end)
            writer->heard = MIN(member->end, last->start);
    }
}

/* Appends cannot collide, and the offsets recorded for them are only what each rank believed. */
static bool appends(const struct call *call)
{
    const struct name *mode = call_name(call, FIELD_MODE);

    if (call->kind->layer == LAYER_STDIO)
        return mode && mode->text[0] == 'a';
    return call->kind->layer == LAYER_POSIX && call_value(call, FIELD_FLAGS, 0) & O_APPEND;
}

static bool orders(const struct call *call, const struct operation *operation)
{
    const struct kind *kind = call->kind;

    if (kind->layer == LAYER_MPI)
        return kind->op != OP_OTHER && !poll_failed(call) &&
               !(operation && kind->op == OP_COMPLETE);
    if (kind->layer == LAYER_MPI_IO)
        return kind->traits & TRAIT_COLLECTIVE;
    return (kind->op == OP_LOCK || kind->op == OP_UNLOCK) && call_is_outermost(call);
}

static void watch(void *state, const struct call *call, const struct operation *operation)
{
    struct overlaps *overlaps = state;
    const struct actor *actor = ledger_actor(overlaps->inquiry->ledger, call->process);
    const struct kind *kind = call->kind;

    if (actor->team->size < 2)
        return;
    if (kind->op == OP_WRITE)
        add_write(overlaps, actor, call, operation);
    else if (orders(call, operation))
        communicate(overlaps, &overlaps->writers[actor->index], call);
    if (operation && ((kind->op == OP_OPEN && appends(call)) ||
                      (kind->op == OP_OTHER && !strcmp(kind->name, "MPI_File_set_atomicity") &&
                       call_value(call, FIELD_FLAGS, 1))))
        overlaps->atomic[operation->file->path->index] = true;
}

static void describe(const struct run *run, const struct fault *fault, struct finding *finding)
{
    (void)run;
    finding->message =
        g_strdup_printf("%s, with no message or collective call in between.%s", fault->example,
                        fault->count > 1 ? " There are more such overlaps." : "");
    finding->advice = g_strdup_printf(
        "Which data stays is a matter of chance. Give each rank its own %s, or let one rank write "
        "what they share. If overwriting is meant, order the writes with %s.",
        fault->kind->layer == LAYER_HDF5 ? "hyperslab" : "range of the file",
        fault->kind->layer <= LAYER_MPI_IO ? "a sync, MPI_Barrier and another sync"
                                           : "MPI_Barrier");
}

static void finish(void *state)
{
    struct overlaps *overlaps = state;

    flush(overlaps);
    faults_state(overlaps->faults, overlaps->inquiry, "overlapping-writes", describe);
    if (ranges_skipped(overlaps->ranges))
        inquiry_limit(overlaps->inquiry,
                      "Some strided writes have too many pieces to be checked for overlaps.");
}

static void end(void *state)
{
    struct overlaps *overlaps = state;

    ranges_free(overlaps->ranges);
    faults_free(overlaps->faults);
    g_array_unref(overlaps->epochs);
    g_free(overlaps->writers);
    g_free(overlaps->atomic);
    g_free(overlaps);
}

const struct watcher rule_overlapping_writes = {~OP_BIT(OP_READ), .begin = begin,
                                                .call = watch,    .collective = gather,
                                                .finish = finish, .end = end};
