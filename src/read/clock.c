#include "read/clock.h"

#include <math.h>

#include "format/varint.h"

/* Anchors nearer than this would give a rate that is mostly their own error. */
enum { ANCHOR_SPACING = 1000000 };
/* For a process that was killed before its second anchor. */
#define USUAL_NANOSECONDS_PER_TICK 16.0

/* These keep times far from overflow, whatever a trace says. */
#define TIME_LIMIT 0x1p58
#define RATE_LIMIT 0x1p20
#define SEGMENT_TICKS ((uint64_t)1 << 28)

struct anchor {
    uint64_t tick;
    int64_t monotonic, realtime;
};

struct clock {
    GArray *anchors;
    double mean_rate; /* monotonic nanoseconds per tick */
    struct clock_setting setting;
};

static int64_t clamp_time(double time)
{
    return llround(fmin(fmax(time, -TIME_LIMIT), TIME_LIMIT));
}

static const struct anchor *anchor_at(const struct clock *clock, guint index)
{
    return &g_array_index(clock->anchors, struct anchor, index);
}

struct clock *clock_new(void)
{
    struct clock *clock = g_new0(struct clock, 1);

    clock->anchors = g_array_new(false, false, sizeof(struct anchor));
    return clock;
}

void clock_free(struct clock *clock)
{
    g_array_unref(clock->anchors);
    g_free(clock);
}

void clock_add_anchor(struct clock *clock, int64_t tick, int64_t monotonic, int64_t realtime)
{
    struct anchor anchor = {(uint64_t)tick, monotonic, realtime};

    g_array_append_val(clock->anchors, anchor);
}

static int compare_anchors(const void *left, const void *right)
{
    const struct anchor *a = left, *b = right;

    return a->tick < b->tick ? -1 : a->tick > b->tick;
}

static void thin_anchors(GArray *array)
{
    struct anchor *anchors = (struct anchor *)array->data;
    guint kept = 1;

    for (guint i = 1; i < array->len; i++) {
        int64_t since = wrapping_subtract(anchors[i].monotonic, anchors[kept - 1].monotonic);
        bool only_chance = i + 1 == array->len && kept == 1;

        if (anchors[i].tick > anchors[kept - 1].tick && since >= (only_chance ? 1 : ANCHOR_SPACING))
            anchors[kept++] = anchors[i];
    }
    g_array_set_size(array, kept);
}

static double rate_between(const struct anchor *a, const struct anchor *b)
{
    return (double)wrapping_subtract(b->monotonic, a->monotonic) / (double)(b->tick - a->tick);
}

void clock_fit(struct clock *clock, int64_t realtime)
{
    g_array_sort(clock->anchors, compare_anchors);
    thin_anchors(clock->anchors);
    guint last = clock->anchors->len - 1;
    clock->mean_rate = last ? rate_between(anchor_at(clock, 0), anchor_at(clock, last))
                            : USUAL_NANOSECONDS_PER_TICK;
    clock->setting.offset = (double)wrapping_subtract(anchor_at(clock, 0)->realtime, realtime);
    clock->setting.scale = 1;
}

void clock_correct(struct clock *clock, double offset, double drift)
{
    clock->setting.offset = clock->setting.offset * (1 + drift) + offset;
    clock->setting.scale *= 1 + drift;
}

struct clock_setting *clock_setting(struct clock *clock)
{
    return &clock->setting;
}

static double time_of_monotonic(const struct clock *clock, int64_t monotonic)
{
    return clock->setting.offset +
           clock->setting.scale *
               (double)wrapping_subtract(monotonic, anchor_at(clock, 0)->monotonic);
}

struct clock_segment clock_segment_at(const struct clock *clock, uint64_t tick)
{
    guint after = 0;

    for (guint high = clock->anchors->len; after < high;) {
        guint middle = after + (high - after) / 2;

        if (anchor_at(clock, middle)->tick <= tick)
            after = middle + 1;
        else
            high = middle;
    }
    const struct anchor *base = anchor_at(clock, after ? after - 1 : 0);
    const struct anchor *next = after < clock->anchors->len ? anchor_at(clock, after) : NULL;
    double rate =
        (after && next ? rate_between(base, next) : clock->mean_rate) * clock->setting.scale;
    uint64_t first = MAX(tick & -SEGMENT_TICKS, after ? base->tick : 0);
    double since_base = (double)(int64_t)(first - base->tick) * rate;

    return (struct clock_segment){
        first, MIN(tick | (SEGMENT_TICKS - 1), next ? next->tick - 1 : UINT64_MAX),
        clamp_time(time_of_monotonic(clock, base->monotonic) + since_base),
        (uint64_t)ldexp(fmin(fmax(rate, 0), RATE_LIMIT), RATE_BITS)};
}

int64_t clock_time(const struct clock *clock, uint64_t tick)
{
    struct clock_segment segment = clock_segment_at(clock, tick);

    return clock_time_cached(clock, &segment, tick);
}

int64_t clock_time_of_monotonic(const struct clock *clock, int64_t monotonic)
{
    return clamp_time(time_of_monotonic(clock, monotonic));
}

int64_t clock_duration(const struct clock *clock, int64_t ticks)
{
    return clamp_time((double)ticks * clock->mean_rate * clock->setting.scale);
}
