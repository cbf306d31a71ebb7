#include "analyze/rates.h"

#include "analyze/totals/system.h"
#include "read/tally.h"

struct rates {
    const struct run *run;
    struct recent_rates result;
    struct file_rate *by_name;
};

struct rates *rates_new(const struct run *run, int64_t window)
{
    struct rates *rates = g_new0(struct rates, 1);

    rates->run = run;
    rates->result.window = MAX(1, MIN(window, run->duration));
    rates->result.files = g_array_new(false, false, sizeof(struct file_rate));
    rates->by_name = g_new0(struct file_rate, run->names->len);
    return rates;
}

void rates_free(struct rates *rates)
{
    g_array_unref(rates->result.files);
    g_free(rates->by_name);
    g_free(rates);
}

/* What one byte, moved evenly between these times, adds to a rate. */
static double weight(const struct rates *rates, int64_t start, int64_t end)
{
    int64_t from = rates->run->duration - rates->result.window;
    double part = start >= from ? 1 : end <= from ? 0 : (double)(end - from) / (end - start);

    return part * 1e9 / rates->result.window;
}

/* Such as the file of a shared pointer. */
static bool belongs_to_mpi(const struct call *call, const struct name *path)
{
    for (const struct call *outer = call->parent; outer; outer = outer->parent) {
        if (outer->kind->layer == LAYER_MPI_IO && call_name(outer, FIELD_PATH))
            return call_name(outer, FIELD_PATH) != path;
        if (outer->kind->layer == LAYER_MPI)
            return outer->kind->op != OP_COMPLETE;
    }
    return site_is_mpi(call->site);
}

/* `fields` is the call or one of its notes. */
static void add_bytes(struct rates *rates, const struct call *call, const struct call *fields)
{
    const struct kind *kind = fields->kind;

    if (kind->op == NOTE_DONE)
        kind = process_kind(call->process, call_value(fields, FIELD_ORIGIN, 0));
    if (!kind || (kind->layer != LAYER_POSIX && kind->layer != LAYER_STDIO))
        return;
    const struct name *path = call_name(fields, FIELD_PATH);
    double rate = call_value(fields, FIELD_BYTES, 0) * weight(rates, call->start, call->end);

    if (!path || rate == 0 || belongs_to_mpi(call, path))
        return;
    struct file_rate *file = &rates->by_name[path->index];

    file->path = path;
    if (kind->op == OP_READ || kind->op == NOTE_READ)
        file->read += rate;
    else if (kind->op == OP_WRITE || kind->op == NOTE_WRITTEN)
        file->written += rate;
}

static void observe(void *state, const struct call *call)
{
    struct rates *rates = state;

    if (call->end < rates->run->duration - rates->result.window)
        return;
    for (const struct call *fields = call; fields; fields = fields->notes)
        add_bytes(rates, call, fields);
}

struct observer rates_observer(struct rates *rates)
{
    return (struct observer){rates, observe};
}

static void add_periods(struct rates *rates, const struct process *process)
{
    g_autoptr(GArray) periods = process_io_periods(process);

    for (guint i = 0; i < periods->len; i++) {
        const struct io_period *period = &g_array_index(periods, struct io_period, i);
        double each = weight(rates, period->start, MIN(period->end, process->end));

        rates->result.total.read += period->bytes_read * each;
        rates->result.total.written += period->bytes_written * each;
    }
}

static int by_rate(const void *left, const void *right)
{
    const struct file_rate *a = left, *b = right;
    double difference = b->read + b->written - a->read - a->written;

    return (difference > 0) - (difference < 0);
}

const struct recent_rates *rates_finish(struct rates *rates)
{
    struct recent_rates *result = &rates->result;

    for (guint i = 0; i < rates->run->names->len; i++) {
        const struct file_rate *file = &rates->by_name[i];

        if (file->read + file->written > 0 && !path_is_system(file->path->text)) {
            g_array_append_vals(result->files, file, 1);
            result->total.read += file->read;
            result->total.written += file->written;
        }
    }
    g_array_sort(result->files, by_rate);
    for (guint i = 0; i < rates->run->processes->len; i++)
        add_periods(rates, rates->run->processes->pdata[i]);
    return result;
}
