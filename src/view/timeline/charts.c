#include "view/timeline/charts.h"

#include "read/tally.h"
#include "view/index/wire.h"

enum { HEAT_ROWS_MAX = 1024 };

struct charts {
    const struct run *run;
    GMutex lock;
    unsigned members; /* the ranks, or without MPI all processes */
    double time[CATEGORY_COUNT][CHART_STEPS];
    unsigned rows, processes_per_row;
    double (*bytes)[DIRECTION_COUNT][CHART_STEPS];
};

static inline double step_at(const struct profile *profile, int64_t time)
{
    double step = (double)time * profile->steps_per_nanosecond;

    return CLAMP(step, 0, CHART_STEPS - 1e-6);
}

/* Shares an amount among the steps from `start` to `end`. */
static void spread(const struct profile *profile, double *steps, int64_t start, int64_t end,
                   double amount)
{
    double first = step_at(profile, start), last = step_at(profile, end);

    if ((int)first >= (int)last) {
        steps[(int)first] += amount;
        return;
    }
    for (int step = (int)first; step <= (int)last; step++)
        steps[step] += amount * (MIN(last, step + 1) - MAX(first, step)) / (last - first);
}

void profile_begin(struct profile *profile, const struct process *process)
{
    g_autoptr(GArray) periods = process_io_periods(process);

    *profile = (struct profile){.steps_per_nanosecond =
                                    CHART_STEPS / (double)MAX(process->run->duration, 1)};
    for (guint i = 0; i < periods->len; i++) {
        const struct io_period *period = &g_array_index(periods, struct io_period, i);
        int64_t end = MIN(period->end, process->end);

        spread(profile, profile->bytes[DIRECTION_READ], period->start, end, period->bytes_read);
        spread(profile, profile->bytes[DIRECTION_WRITE], period->start, end, period->bytes_written);
    }
}

/* `part` is the call itself, or one of its notes. */
static inline void add_bytes(struct profile *profile, const struct call *call,
                             const struct call *part)
{
    const struct kind *kind = part->kind;

    if (kind->layer != LAYER_POSIX && kind->layer != LAYER_STDIO)
        return;
    if (kind->op == NOTE_DONE)
        kind = process_kind(call->process, call_value(part, FIELD_ORIGIN, 0));
    bool reads = kind && (kind->op == OP_READ || kind->op == NOTE_READ);
    int64_t bytes = call_value(part, FIELD_BYTES, 0);
    if (bytes > 0 && kind && (reads || kind->op == OP_WRITE || kind->op == NOTE_WRITTEN))
        spread(profile, profile->bytes[reads ? DIRECTION_READ : DIRECTION_WRITE], call->start,
               call->end, (double)bytes);
}

void profile_add(struct profile *profile, const struct call *call, unsigned row)
{
    if (call->thread == 0 && !(row & ROW_INNER) && call->kind->layer != LAYER_USER)
        spread(profile, profile->time[kind_category(call->kind)], call->start, call->end,
               (double)call->time);
    add_bytes(profile, call, call);
    for (const struct call *note = call->notes; note; note = note->notes)
        add_bytes(profile, call, note);
}

struct charts *charts_new(const struct run *run)
{
    struct charts *charts = g_new0(struct charts, 1);

    charts->run = run;
    g_mutex_init(&charts->lock);
    charts->processes_per_row = (run->processes->len + HEAT_ROWS_MAX - 1) / HEAT_ROWS_MAX;
    charts->rows = (run->processes->len - 1) / charts->processes_per_row + 1;
    charts->bytes = g_malloc0_n(charts->rows, sizeof *charts->bytes);
    return charts;
}

void charts_free(struct charts *charts)
{
    g_mutex_clear(&charts->lock);
    g_free(charts->bytes);
    g_free(charts);
}

void charts_add(struct charts *charts, const struct process *process, const struct profile *profile)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&charts->lock);
    bool member = process->rank >= 0 || charts->run->ranks == 0;
    unsigned row = process->index / charts->processes_per_row;

    charts->members += member;
    for (int step = 0; step < CHART_STEPS; step++) {
        for (int category = 0; member && category < CATEGORY_COUNT; category++)
            charts->time[category][step] += profile->time[category][step];
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            charts->bytes[row][direction][step] += profile->bytes[direction][step];
    }
}

static uint64_t whole(double amount)
{
    return (uint64_t)CLAMP(amount + 0.5, 0, 0x1p62);
}

static json_t *bytes_json(const struct charts *charts, enum direction direction)
{
    json_t *steps = json_array();

    for (int step = 0; step < CHART_STEPS; step++) {
        double sum = 0;

        for (unsigned row = 0; row < charts->rows; row++)
            sum += charts->bytes[row][direction][step];
        json_array_append_new(steps, json_integer((json_int_t)whole(sum)));
    }
    return steps;
}

/* Thousandths of all members' time, by category and step. */
static json_t *shares_json(const struct charts *charts)
{
    double all = (double)MAX(charts->run->duration, 1) / CHART_STEPS * MAX(charts->members, 1);
    json_t *categories = json_array();

    for (int category = 0; category < CATEGORY_COUNT; category++) {
        json_t *steps = json_array();

        for (int step = 0; step < CHART_STEPS; step++)
            json_array_append_new(
                steps, json_integer((json_int_t)whole(1000 * charts->time[category][step] / all)));
        json_array_append_new(categories, steps);
    }
    return categories;
}

json_t *charts_json(const struct charts *charts)
{
    return json_pack("{s:o, s:o, s:o}", "shares", shares_json(charts), "read",
                     bytes_json(charts, DIRECTION_READ), "written",
                     bytes_json(charts, DIRECTION_WRITE));
}

GString *charts_heat_map(const struct charts *charts)
{
    GString *out = g_string_new(NULL);

    wire_add(out, CHART_STEPS);
    wire_add(out, charts->rows);
    wire_add(out, charts->processes_per_row);
    for (unsigned row = 0; row < charts->rows; row++)
        for (int direction = 0; direction < DIRECTION_COUNT; direction++)
            for (int step = 0; step < CHART_STEPS; step++)
                wire_add(out, whole(charts->bytes[row][direction][step]));
    return out;
}
