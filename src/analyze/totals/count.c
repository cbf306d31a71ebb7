#include "analyze/totals/count.h"

#include <math.h>
#include <string.h>

#include "analyze/totals/rows.h"
#include "read/cursor.h"
#include "read/tally.h"

enum { RECENT_ROWS = 256 };

/* Time during which some thread was busy. Calls come in order of start. */
struct coverage {
    int64_t until, time;
};

struct lane {
    struct row *rows[DEPTH_MAX]; /* of the calls in progress */
    /* The program's latest wait: the rows of the file requests that it completed, how many
     * requests there were in all, and the time of the calls made inside it. */
    GPtrArray *awaited;
    int64_t requests, nested_time;
    GArray *unfinished;
};

struct counting {
    struct process_count result;
    struct lane *lanes;
    struct coverage busy, activities[ACTIVITY_COUNT];
    struct row *recent[RECENT_ROWS];
};

static inline struct row *find_row(struct counting *counting, const struct row_key *key)
{
    uintptr_t mixed = (uintptr_t)key->kind ^ (uintptr_t)key->site ^ (uintptr_t)key->path;
    struct row **recent = &counting->recent[(mixed * UINT64_C(0x9e3779b97f4a7c15)) >> 56];
    const struct row_key *known = *recent ? &(*recent)->key : NULL;

    if (!known || known->kind != key->kind || known->site != key->site ||
        known->path != key->path || known->parent != key->parent || known->outer != key->outer ||
        known->object != key->object || known->region != key->region || known->cause != key->cause)
        *recent = rows_get(counting->result.rows, key);
    return *recent;
}

static inline struct row_key key_of(const struct call *call, const struct row *enclosing)
{
    struct row_key key = {.kind = call->kind,
                          .site = call->site,
                          .path = call_name(call, FIELD_PATH),
                          .object = call_name(call, FIELD_OBJECT),
                          .region = call_name(call, FIELD_NAME),
                          .cause = call_name(call, FIELD_CAUSE)};

    if (enclosing) {
        const struct row_key *above = &enclosing->key;

        key.parent = above->kind;
        key.outer = above->outer || above->kind->layer == LAYER_USER ? above->outer : above->kind;
        key.object = key.object ? key.object : above->object;
        key.region = key.region ? key.region : above->region;
    }
    return key;
}

static inline void add_to(struct counters *counters, const struct call *call)
{
    bool returned = call->ending == CALL_RETURNED;
    int64_t bytes = returned ? call_value(call, FIELD_BYTES, 0) : 0;
    int64_t each = call->count > 1 ? call->time / call->count : call->time;

    counters_add(counters, call->start, call->start + each, bytes);
    if (call->count > 1) {
        counters->count += call->count - 1;
        counters->sizes[size_bucket(bytes)] += call->count - 1;
        counters->time += call->time - each;
        counters->last_end = call->end;
    }
    counters->asked += call_value(call, FIELD_ASKED, bytes) * call->count;
    counters->received += returned ? call_value(call, FIELD_RECEIVED, 0) : 0;
    counters->errors += call_value(call, FIELD_ERROR, 0) ? call->count : 0;
}

static void add_awaited(struct lane *lane, struct row *row, int64_t requests)
{
    if (!lane->awaited)
        lane->awaited = g_ptr_array_new();
    g_ptr_array_add(lane->awaited, row);
    lane->requests = requests;
}

/* What lay inside a wait is shared among its requests, as the wait's time is. */
static inline void end_wait(struct lane *lane)
{
    for (guint i = 0; lane->awaited && i < lane->awaited->len; i++)
        ((struct row *)lane->awaited->pdata[i])->counters.nested_time +=
            lane->nested_time / lane->requests;
    g_clear_pointer(&lane->awaited, g_ptr_array_unref);
    lane->nested_time = 0;
}

/* Returns the part of the call's time that went to file requests. */
static int64_t count_notes(struct counting *counting, const struct call *call,
                           const struct row *row)
{
    int64_t requests = 0, file_time = 0;
    struct lane *lane = &counting->lanes[call->lane];

    for (const struct call *note = call->notes; note; note = note->notes)
        requests += note->kind->op == NOTE_DONE;
    for (const struct call *note = call->notes; note; note = note->notes) {
        const struct kind *origin = process_kind(call->process, call_value(note, FIELD_ORIGIN, 0));
        struct row_key key = key_of(note, row);

        key.parent = origin ? origin : key.parent;
        key.site = call_has(note, FIELD_ORIGIN_SITE)
                       ? process_site(call->process, call_value(note, FIELD_ORIGIN_SITE, 0))
                       : call->site;
        struct row *noted = find_row(counting, &key);
        struct counters *counters = &noted->counters;
        int64_t bytes = call_value(note, FIELD_BYTES, 0);
        bool on_file = note->kind->op == NOTE_DONE && key.path && requests > 0;
        int64_t share = on_file ? call->time / requests : 0;

        counters_add(counters, call->end - share, call->end, bytes);
        counters->asked += call_value(note, FIELD_ASKED, bytes);
        counters->errors += call_value(note, FIELD_ERROR, 0) != 0;
        file_time += share;
        if (on_file && !row->key.outer)
            add_awaited(lane, noted, requests);
        if (note->kind->op != NOTE_DONE)
            flow_add_call(&counting->result.flow, note, note->kind);
        else if (origin && origin->position[FIELD_BYTES] == FIELD_ABSENT)
            flow_add_call(&counting->result.flow, note, origin);
    }
    return file_time;
}

/* Adds `time`, which lies somewhere within the call, as far as no other thread covers it. */
static inline void cover(struct coverage *coverage, const struct call *call, int64_t time)
{
    if (call->start >= coverage->until)
        coverage->time += time;
    else if (call->end > coverage->until)
        coverage->time += MIN(time, call->end - coverage->until);
    /* Folded polls have gaps, in which another thread's calls count. */
    if (call->count == 1)
        coverage->until = MAX(coverage->until, call->end);
}

static inline void count_direct(struct counting *counting, const struct call *call,
                                int64_t file_time)
{
    enum activity activity = kind_activity(call->kind);
    int64_t *thread_time = counting->result.total.thread_time;

    cover(&counting->busy, call, call->time);
    cover(&counting->activities[activity], call, call->time);
    thread_time[activity] += call->time;
    if (file_time && activity == ACTIVITY_COMMUNICATION) {
        cover(&counting->activities[ACTIVITY_IO], call, file_time);
        thread_time[ACTIVITY_IO] += file_time;
        thread_time[activity] -= file_time;
    }
}

void samples_merge(struct label_total *into, const struct label_total *from)
{
    bool first = into->samples == 0;

    into->min = first ? from->min : MIN(into->min, from->min);
    into->max = first ? from->max : MAX(into->max, from->max);
    if (first || from->last_at >= into->last_at) {
        into->last = from->last;
        into->last_at = from->last_at;
    }
    into->sum += from->sum;
    into->samples += from->samples;
}

static void count_sample(struct counting *counting, const struct call *call)
{
    const struct name *name = call_name(call, FIELD_NAME);
    int64_t bits = call_value(call, FIELD_VALUE, 0);
    double value;

    memcpy(&value, &bits, sizeof value);
    if (!name || !isfinite(value))
        return;
    struct label_total *samples = g_hash_table_lookup(counting->result.samples, name);
    if (!samples) {
        samples = g_new0(struct label_total, 1);
        g_hash_table_insert(counting->result.samples, (void *)name, samples);
    }
    samples_merge(samples, &(struct label_total){.samples = 1,
                                                 .min = value,
                                                 .max = value,
                                                 .sum = value,
                                                 .last = value,
                                                 .last_at = call->start});
}

static void keep_unfinished(struct counting *counting, const struct call *call)
{
    GArray **calls = &counting->lanes[call->lane].unfinished;
    struct call copy = *call;

    if (!*calls || !call->parent) {
        *calls = g_array_new(FALSE, FALSE, sizeof copy);
        g_ptr_array_add(counting->result.unfinished, *calls);
    }
    copy.parent = copy.notes = NULL;
    g_array_append_val(*calls, copy);
}

static inline void count_call(struct counting *counting, const struct call *call)
{
    struct lane *lane = &counting->lanes[call->lane];
    struct row *enclosing = call->parent ? lane->rows[call->parent->depth % DEPTH_MAX] : NULL;
    struct row_key key = key_of(call, enclosing);
    struct row *row = find_row(counting, &key);
    int64_t file_time = 0;

    add_to(&row->counters, call);
    flow_add_call(&counting->result.flow, call, call->kind);
    if (call->kind->op == OP_COMPLETE && !key.outer)
        end_wait(lane);
    if (call->notes)
        file_time = count_notes(counting, call, row);
    if (call->kind->op == OP_STATE)
        return;
    lane->rows[call->depth % DEPTH_MAX] = row;
    if (enclosing)
        enclosing->counters.nested_time += call->time;
    if (enclosing && lane->awaited && key.parent == key.outer && key.outer->op == OP_COMPLETE)
        lane->nested_time += call->time;
    if (!key.outer && call->kind->layer != LAYER_USER)
        count_direct(counting, call, file_time);
    if (call->kind->op == OP_COUNTER)
        count_sample(counting, call);
    if (call->ending == CALL_UNFINISHED)
        keep_unfinished(counting, call);
}

static void count_calls(struct counting *counting, const struct process *process)
{
    struct cursor *cursor = cursor_open(&process, 1, TIME_BEGINNING, TIME_END);

    counting->lanes = g_new0(struct lane, cursor_lane_count(cursor));
    for (const struct call *call; (call = cursor_next(cursor));)
        count_call(counting, call);
    for (size_t i = 0; i < cursor_lane_count(cursor); i++)
        end_wait(&counting->lanes[i]);
    g_free(counting->lanes);
    cursor_close(cursor);
}

/* Counters do not say which threads overlapped, so the busiest one stands for the process. */
static void count_tallies(struct counting *counting, const struct process *process)
{
    g_autoptr(GArray) tallies = process_tallies(process);
    int64_t stream[ACTIVITY_COUNT] = {0}, most[ACTIVITY_COUNT] = {0}, busy = 0, most_busy = 0;

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        struct row_key key = {tally->kind, tally->parent, tally->outer,  tally->site,
                              tally->path, tally->object, tally->region, tally->cause};
        struct row *row = rows_get(counting->result.rows, &key);
        enum activity activity = kind_activity(tally->kind);

        counters_merge(&row->counters, &tally->counters);
        flow_add_tally(&counting->result.flow, tally);
        if (i > 0 && tally->stream != tally[-1].stream) {
            memset(stream, 0, sizeof stream);
            busy = 0;
        }
        if (row_is_direct(row)) {
            counting->result.total.thread_time[activity] += tally->counters.time;
            stream[activity] += tally->counters.time;
            busy += tally->counters.time;
            most[activity] = MAX(most[activity], stream[activity]);
            most_busy = MAX(most_busy, busy);
        }
    }
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        counting->activities[activity].time += most[activity];
    counting->busy.time += most_busy;
}

/* Where threads do different things at once, I/O comes first and communication last. */
static void split_lifetime(struct counting *counting, const struct process *process)
{
    int64_t *elapsed = counting->result.total.elapsed;
    int64_t lifetime = MAX(process->end - process->start, 0);
    int64_t left = CLAMP(counting->busy.time, 0, lifetime);

    elapsed[ACTIVITY_COMPUTE] = lifetime - left;
    elapsed[ACTIVITY_IO] = MIN(counting->activities[ACTIVITY_IO].time, left);
    left -= elapsed[ACTIVITY_IO];
    elapsed[ACTIVITY_STARTUP] = MIN(counting->activities[ACTIVITY_STARTUP].time, left);
    elapsed[ACTIVITY_COMMUNICATION] = left - elapsed[ACTIVITY_STARTUP];
}

struct process_count count_process(const struct process *process)
{
    struct counting counting = {
        .result = {.rows = rows_new(),
                   .samples = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   .unfinished = g_ptr_array_new()},
        .busy.until = TIME_BEGINNING};

    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        counting.activities[activity].until = TIME_BEGINNING;
    flow_begin(&counting.result.flow, process);
    count_calls(&counting, process);
    count_tallies(&counting, process);
    split_lifetime(&counting, process);
    return counting.result;
}
