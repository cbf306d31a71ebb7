#include "analyze/diagnosis/activities.h"

#include "analyze/diagnosis/inquiry.h"
#include "analyze/flight.h"
#include "analyze/match/requests.h"
#include "analyze/totals/system.h"
#include "read/tally.h"
#include "util/prefetch.h"

enum { LARGE_BYTES = 1 << 20, RECENT_OPERATIONS = 4 };

/* Saves the look-ups for a thread that repeats a few calls. */
struct recent {
    const struct kind *kind;
    const struct site *site;
    int64_t path_id;
    struct operation operation;
};

struct lane {
    const struct process *process;
    struct operation *current;
    struct flight flight;
    unsigned next;
    struct recent recent[RECENT_OPERATIONS];
};

/* One call, or the calls of a tally. */
struct sample {
    const struct kind *kind;
    struct load all, small;
};

static guint hash_activity(const void *key)
{
    const struct io_activity *activity = key;

    return (((uintptr_t)activity->kind * 31 + (uintptr_t)activity->site) * 31 +
            (uintptr_t)activity->family) >>
           4;
}

static gboolean same_activity(const void *left, const void *right)
{
    const struct io_activity *a = left, *b = right;

    return a->kind == b->kind && a->site == b->site && a->family == b->family;
}

static void free_activity(void *data)
{
    struct io_activity *activity = data;

    account_clear(&activity->account);
    g_free(activity);
}

struct activities *activities_new(const struct run *run, struct ledger *ledger)
{
    struct activities *activities = g_new0(struct activities, 1);

    activities->all = g_ptr_array_new_with_free_func(free_activity);
    activities->files = files_new(run);
    activities->extents = extents_new();
    activities->ledger = ledger;
    activities->table = g_hash_table_new(hash_activity, same_activity);
    activities->lanes = g_array_new(false, true, sizeof(struct lane *));
    return activities;
}

void activities_free(struct activities *activities)
{
    for (guint i = 0; i < activities->lanes->len; i++)
        g_free(g_array_index(activities->lanes, struct lane *, i));
    g_array_unref(activities->lanes);
    g_hash_table_unref(activities->table);
    extents_free(activities->extents);
    files_free(activities->files);
    g_ptr_array_unref(activities->all);
    g_free(activities);
}

/* Its activity is NULL unless the program works on a file of its own. */
static struct operation find_operation(struct activities *activities, const struct process *process,
                                       const struct kind *kind, const struct site *site,
                                       const struct name *path)
{
    struct file *file = files_find(activities->files, path);

    if (!file || (kind->layer >= LAYER_STDIO && site_is_mpi(site)))
        return (struct operation){0};
    struct io_activity key = {.kind = kind, .site = site, .family = file->family};
    struct io_activity *activity = g_hash_table_lookup(activities->table, &key);

    if (!activity) {
        key.writes = kind->op == OP_WRITE;
        key.unclaimed = 1;
        activity = g_memdup2(&key, sizeof key);
        g_hash_table_add(activities->table, activity);
        g_ptr_array_add(activities->all, activity);
    }
    const struct actor *actor = ledger_actor(activities->ledger, process);

    return (struct operation){activity, account_cell(&activity->account, actor), file, false};
}

static void load_add(struct load *sum, struct load load)
{
    sum->count += load.count;
    sum->bytes += load.bytes;
    sum->time += load.time;
}

static void add_own(const struct operation *operation, const struct actor *actor,
                    const struct sample *sample, const struct name *cause)
{
    struct io_activity *activity = operation->activity;

    load_add(&activity->loads[LOAD_CALLS], sample->all);
    load_add(&activity->loads[LOAD_SMALL], sample->small);
    if (cause) {
        load_add(&activity->loads[LOAD_BROKEN], sample->all);
        activity->cause = cause;
    }
    activity->loads[LOAD_VISITS].count += operation->cell->path != operation->file->path;
    operation->cell->path = operation->file->path;
    operation->cell->bytes += sample->all.bytes;
    file_use(operation->file, actor, sample->all.time);
}

static void add_system(struct activities *activities, const struct operation *operation,
                       const struct sample *sample)
{
    struct io_activity *activity = operation->activity;
    bool writes = sample->kind->op == OP_WRITE;

    operation->cell->system_time += sample->all.time;
    if (sample->kind->op == OP_LOCK)
        load_add(&activity->loads[LOAD_LOCKS], sample->all);
    if (sample->kind->op == OP_UNLOCK)
        load_add(&activity->family->unlocks, sample->all);
    if (!kind_transfers(sample->kind))
        return;
    load_add(&activity->loads[writes ? LOAD_WRITES : LOAD_READS], sample->all);
    if (writes)
        activity->family->bytes_written += sample->all.bytes;
    /* A stream gathers small pieces itself. */
    if (sample->kind->layer == LAYER_STDIO)
        return;
    load_add(&activity->loads[writes ? LOAD_SMALL_WRITES : LOAD_SMALL_READS], sample->small);
    if (sample->all.bytes >= sample->all.count * LARGE_BYTES &&
        !(sample->kind->traits & TRAIT_NONBLOCKING))
        load_add(&activities->large[writes], sample->all);
}

static enum load_id mpi_io_load(const struct kind *kind)
{
    if (kind->traits & TRAIT_SHARED_POINTER)
        return LOAD_POINTER;
    return kind->traits & TRAIT_COLLECTIVE ? LOAD_COLLECTIVE : LOAD_INDEPENDENT;
}

/* For any call on the operation's file, be it the operation itself. */
static void add_part(struct activities *activities, struct operation *operation,
                     const struct sample *sample)
{
    const struct kind *kind = sample->kind;

    if (kind->layer == LAYER_POSIX || kind->layer == LAYER_STDIO) {
        add_system(activities, operation, sample);
    } else if (kind->layer == LAYER_MPI_IO && kind_transfers(kind)) {
        load_add(&operation->activity->loads[mpi_io_load(kind)], sample->all);
        operation->activity->writes |= kind->op == OP_WRITE;
        operation->through_mpi_io = true;
    }
}

static void add_pieces(struct activities *activities, const struct operation *operation,
                       const struct call *call)
{
    struct cell *cell = operation->cell;
    struct load *pieces = &operation->activity->loads[LOAD_PIECES];
    struct access_bounds bounds;

    if (!extents_bounds(activities->extents, call, &bounds) || bounds.bytes == 0)
        return;
    pieces->count += MAX(bounds.pieces, 1) - (bounds.start == cell->next);
    pieces->bytes += bounds.bytes;
    cell->low = MIN(cell->low, bounds.start);
    cell->high = MAX(cell->high, bounds.end);
    cell->next = bounds.end;
}

static struct lane *lane_of(struct activities *activities, const struct call *call)
{
    if (call->lane >= activities->lanes->len)
        g_array_set_size(activities->lanes, call->lane + 1);
    struct lane **lane = &g_array_index(activities->lanes, struct lane *, call->lane);

    if (!*lane)
        *lane = g_new0(struct lane, 1);
    if ((*lane)->process != call->process)
        **lane = (struct lane){.process = call->process};
    return *lane;
}

void activities_prefetch(const struct activities *activities, const struct call *call)
{
    if (call->lane < activities->lanes->len)
        prefetch_bytes(g_array_index(activities->lanes, struct lane *, call->lane),
                       sizeof(struct lane));
}

static struct operation *recall(struct activities *activities, struct lane *lane,
                                const struct kind *kind, const struct site *site, int64_t path_id)
{
    struct recent *recent = lane->recent, *end = recent + RECENT_OPERATIONS;

    while (recent < end &&
           (recent->kind != kind || recent->site != site || recent->path_id != path_id))
        recent++;
    if (recent == end) {
        const struct name *path = process_name(lane->process, path_id);

        recent = &lane->recent[lane->next++ % RECENT_OPERATIONS];
        *recent = (struct recent){kind, site, path_id,
                                  find_operation(activities, lane->process, kind, site, path)};
    }
    recent->operation.through_mpi_io = false;
    return recent->operation.activity ? &recent->operation : NULL;
}

/* MPI_Wait for a file request is part of the read or write that made the request. */
static struct operation *awaited_operation(struct activities *activities, struct lane *lane,
                                           const struct call *call)
{
    for (const struct call *note = call->notes; note; note = note->notes) {
        const struct kind *origin = note->kind->op == NOTE_DONE && call_value(note, FIELD_PATH, 0)
                                        ? note_origin(note)
                                        : NULL;

        if (origin)
            return recall(activities, lane, origin, note_origin_site(note),
                          call_value(note, FIELD_PATH, 0));
    }
    return NULL;
}

static struct sample sample_of(const struct call *call)
{
    bool transfers = kind_transfers(call->kind);
    struct sample sample = {call->kind, {1, transfers ? call_bytes(call) : 0, call->time}, {0}};

    if (transfers && sample.all.bytes < SMALL_BYTES && call->ending == CALL_RETURNED &&
        call_value(call, FIELD_ASKED, sample.all.bytes) > 0)
        sample.small = sample.all;
    return sample;
}

static const struct name *broken_cause(const struct call *call)
{
    static const struct name unknown = {.text = "no reason given"};

    if (!call_value(call, FIELD_COLLECTIVE_ASKED, 0) || call_value(call, FIELD_COLLECTIVE_USED, 1))
        return NULL;
    const struct name *cause = call_name(call, FIELD_CAUSE);

    return cause ? cause : &unknown;
}

static void begin_operation(struct activities *activities, struct lane *lane,
                            const struct call *call, struct sample *sample)
{
    struct actor *actor = ledger_actor(activities->ledger, call->process);

    if (call->kind->layer == LAYER_MPI ||
        (call->kind->op == OP_COMPLETE && call->kind->layer == LAYER_MPI_IO)) {
        lane->current = awaited_operation(activities, lane, call);
        sample->all.count = 0;
    } else {
        lane->current =
            recall(activities, lane, call->kind, call->site, call_value(call, FIELD_PATH, 0));
    }
    if (!lane->current)
        return;
    lane->flight.requests = 0;
    add_own(lane->current, actor, sample, broken_cause(call));
    lane->current->cell->own += CLAMP(call->end - actor->io_until, 0, call->time);
    actor->io_until = MAX(actor->io_until, call->end);
}

static void look_for_romio(struct activities *activities, const struct call *call)
{
    const struct name *hints = call_name(call, FIELD_HINTS_USED);

    activities->romio |= hints && strstr(hints->text, "romio_cb_write");
}

const struct operation *activities_add(struct activities *activities, const struct call *call)
{
    const struct kind *kind = call->kind;
    bool outermost = call_is_outermost(call), does_io = layer_does_io(kind->layer);

    if (!outermost && !does_io)
        return NULL;
    struct lane *lane = lane_of(activities, call);

    /* The time in a call that never returned belongs to the hang. */
    if (outermost && ((!does_io && !call->notes) || call->ending == CALL_UNFINISHED))
        return lane->current = NULL;
    struct sample sample = sample_of(call);

    if (outermost)
        begin_operation(activities, lane, call, &sample);
    struct operation *operation = lane->current;

    if (!operation || (!outermost && call_name(call, FIELD_PATH) != operation->file->path))
        return NULL;
    add_part(activities, operation, &sample);
    if (!outermost && kind->layer == LAYER_POSIX)
        operation->cell->system_time += flight_add(&lane->flight, call);
    if (kind->layer == LAYER_MPI_IO && kind_transfers(kind) &&
        mpi_io_load(kind) == LOAD_INDEPENDENT)
        add_pieces(activities, operation, call);
    else if (kind->layer == LAYER_MPI_IO && kind->op == OP_OPEN)
        look_for_romio(activities, call);
    return operation;
}

/* Counters keep sizes in buckets, but no time for each: the large calls are taken to have cost
 * what the quickest call did plus a share of the rest by their bytes. */
static struct sample sample_of_tally(const struct tally *tally)
{
    const struct counters *counters = &tally->counters;
    bool transfers = kind_transfers(tally->kind);
    int64_t bytes = tally->kind->traits & TRAIT_NONBLOCKING ? counters->asked : counters->bytes;
    struct sample sample = {
        tally->kind, {counters->count, transfers ? bytes : 0, counters->time}, {0}};

    if (!transfers || bytes == 0)
        return sample;
    if (counters->max_bytes < SMALL_BYTES && bytes < counters->count * SMALL_BYTES) {
        sample.small = sample.all;
    } else if (!(tally->kind->traits & TRAIT_NONBLOCKING)) {
        for (unsigned bucket = 0; bucket < size_bucket(SMALL_BYTES); bucket++) {
            sample.small.count += counters->sizes[bucket];
            sample.small.bytes += counters->sizes[bucket] << 2 * bucket;
        }
        sample.small.time = sample.small.count * counters->min_time +
                            (double)(counters->time - counters->count * counters->min_time) *
                                sample.small.bytes / bytes;
    }
    return sample;
}

void activities_add_tallies(struct activities *activities, const GArray *tallies)
{
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        bool outermost = !tally->parent || tally->parent->layer == LAYER_USER;
        const struct kind *outer = outermost || !tally->outer ? tally->kind : tally->outer;

        if (tally->kind->traits & TRAIT_NOTE || !layer_does_io(tally->kind->layer) ||
            !layer_does_io(outer->layer))
            continue;
        struct operation operation =
            find_operation(activities, tally->process, outer, tally->site, tally->path);
        struct sample sample = sample_of_tally(tally);

        if (!operation.activity)
            continue;
        if (outermost) {
            add_own(&operation, ledger_actor(activities->ledger, tally->process), &sample,
                    outer->layer == LAYER_HDF5 ? tally->cause : NULL);
            operation.cell->own += sample.all.time;
        }
        operation.activity->untimed |= kind_submits(tally->kind);
        add_part(activities, &operation, &sample);
    }
}
