#include "bench/measure/result.h"

#include <math.h>

#include "bench/measure/statistics.h"
#include "util/text.h"

static bool applies(const struct measurement *row, enum axis axis)
{
    switch (axis) {
    case AXIS_ACCESS:
    case AXIS_POINTER:
    case AXIS_MODE:
        return measurement_moves_data(row);
    case AXIS_FILE:
        return measurement_is(row, AXIS_OP, OP_WRITE);
    case AXIS_CACHE:
        return measurement_is(row, AXIS_OP, OP_READ);
    default:
        return true;
    }
}

json_t *result_describe(const struct measurement *row, const struct settings *settings)
{
    json_t *result = json_object();
    bool writes = measurement_is(row, AXIS_OP, OP_WRITE);

    for (int axis = 0; axis < AXES; axis++) {
        const char *value = axis_names[axis].values[row->choice[axis]];

        json_object_set_new(result, axis_names[axis].name,
                            applies(row, axis) ? json_string(value) : json_null());
    }
    if (!measurement_moves_data(row) && measurement_shares_file(row))
        json_object_set_new(result, "pattern", json_string("shared"));
    json_object_update_new(
        result, json_pack("{sb sb sb sI sI sI si}", "direct", row->direct, "sync",
                          writes && settings->sync, "preallocate",
                          row->bytes && settings->preallocate, "bytes", (json_int_t)row->bytes,
                          "call_bytes", (json_int_t)MIN(row->bytes, settings->buffer_bytes),
                          "requests", (json_int_t)row->requests, "ranks", row->ranks));
    return result;
}

static void set_number(json_t *result, const char *key, double value)
{
    json_object_set_new(result, key, isfinite(value) ? json_real(value) : json_null());
}

static void set_figures(json_t *result, const struct measurement *row, const double *samples,
                        int count)
{
    struct statistics seconds = statistics_of(samples, count);
    bool one_for_all = !measurement_moves_data(row) && measurement_shares_file(row);

    set_number(result, "bytes_per_second", (double)row->bytes * row->ranks / seconds.median);
    set_number(result, "ops_per_second", (one_for_all ? 1 : row->ranks) / seconds.median);
    set_number(result, "median_seconds", seconds.median);
    set_number(result, "median_low_seconds", seconds.median_low);
    set_number(result, "median_high_seconds", seconds.median_high);
    set_number(result, "interquartile_mean_seconds", seconds.interquartile_mean);
    set_number(result, "mean_seconds", seconds.mean);
    set_number(result, "min_seconds", seconds.minimum);
    set_number(result, "p95_seconds", seconds.p95);
    set_number(result, "p99_seconds", seconds.p99);
    set_number(result, "max_seconds", seconds.maximum);
    set_number(result, "relative_error", statistics_relative_error(samples, count));
}

json_t *result_of(const struct measurement *row, const struct settings *settings,
                  const struct outcome *outcome)
{
    json_t *result = result_describe(row, settings), *list = json_array();
    const double *samples = (const double *)outcome->samples->data;
    int count = outcome->samples->len;

    if (outcome->cached)
        json_object_set_new(result, "cache", json_string("warm"));
    set_figures(result, row, samples, count);
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_real(samples[i]));
    json_object_update_new(result,
                           json_pack("{si sb ss si so}", "repetitions", count, "converged",
                                     outcome->converged, "start", start_names[outcome->start],
                                     "late", outcome->late, "samples", list));
    return result;
}

json_t *result_method(const struct settings *settings)
{
    json_t *hints = json_object();

    for (int i = 0; i < settings->hint_count; i++) {
        g_autofree char *key = text_utf8(settings->hints[i].key);

        json_object_set_new(hints, key, text_json(settings->hints[i].value));
    }
    return json_pack("{sf si si sf sI sI sI sb so}", "relative_error", settings->relative_error,
                     "min_repetitions", settings->fewest_repetitions, "max_repetitions",
                     settings->most_repetitions, "seconds", settings->seconds, "buffer_bytes",
                     (json_int_t)settings->buffer_bytes, "alignment",
                     (json_int_t)settings->alignment, "piece_bytes",
                     (json_int_t)settings->piece_bytes, "cycle", settings->cycle, "hints", hints);
}
