#include "analyze/diagnosis/timeline.h"

static void add_io(struct stretch *stretch, struct io_activity *activity, int64_t time)
{
    struct io_slot *slot = stretch->io, *least = slot;

    for (; slot < stretch->io + IO_SLOTS && slot->activity != activity; slot++)
        if (slot->time < least->time)
            least = slot;
    if (slot < stretch->io + IO_SLOTS)
        slot->time += time;
    else if (time > least->time)
        *least = (struct io_slot){activity, time};
    stretch->in_io += time;
}

void timeline_close_call(struct timeline *timeline)
{
    int64_t time = MIN(timeline->call_time, timeline->call_end - timeline->stretch.start);

    if (time <= 0)
        return;
    timeline->stretch.in_calls += time;
    if (timeline->operation.activity)
        add_io(&timeline->stretch, timeline->operation.activity, time);
    timeline->call_time = 0;
}

void timeline_add_gap(struct timeline *timeline, int64_t until)
{
    struct stretch *stretch = &timeline->stretch;
    int64_t gap = MAX(0, until - MAX(timeline->call_end, stretch->start));
    bool same = stretch->before_work.kind == timeline->call.kind &&
                stretch->before_work.site == timeline->call.site;

    stretch->lead += same ? gap : -gap;
    if (stretch->lead < 0) {
        stretch->lead = -stretch->lead;
        stretch->before_work = timeline->call;
    }
}

int64_t timeline_computing(const struct timeline *timeline, int64_t until)
{
    return until - timeline->stretch.start - timeline->stretch.in_calls;
}

/* Waits often come in a row, and each is to be compared with the work before the first. */
static struct work latest_work(const struct timeline *timeline)
{
    int64_t computing = timeline_computing(timeline, timeline->call_start);

    return computing >= LEAST_WAIT ? (struct work){timeline->stretch.start, computing}
                                   : timeline->work;
}

static void begin_stretch(struct stretch *stretch, int64_t time)
{
    if (stretch->in_io)
        memset(stretch->io, 0, sizeof stretch->io);
    stretch->start = time;
    stretch->in_calls = stretch->in_io = stretch->lead = 0;
}

void timeline_restart(struct timeline *timeline, int64_t time)
{
    if (time > timeline->stretch.start) {
        timeline->work = latest_work(timeline);
        begin_stretch(&timeline->stretch, time);
    }
}

void timeline_level(struct timeline *timeline, int64_t time)
{
    if (time > timeline->stretch.start)
        begin_stretch(&timeline->stretch, time);
    timeline->work = (struct work){time, 0};
    timeline->span_count = 0;
}

static unsigned first_span(const struct timeline *timeline)
{
    return timeline->span_count - MIN(timeline->span_count, SPANS);
}

static void push_span(struct timeline *timeline, struct span span)
{
    struct span *last = &timeline->spans[(timeline->span_count - 1) % SPANS];

    if (span.end <= span.start || !span.account)
        return;
    if (timeline->span_count && last->account == span.account && last->end == span.start &&
        last->ordinary == span.ordinary)
        last->end = span.end;
    else
        timeline->spans[timeline->span_count++ % SPANS] = span;
}

/* The time by which one stretch's I/O exceeds the other's, activity by activity. */
static int64_t excess_io(const struct stretch *late, const struct stretch *other, int64_t until,
                         int64_t times[IO_SLOTS])
{
    int64_t sum = 0, total = MIN(late->in_io - other->in_io, until - late->start);

    if (total <= 0)
        return 0;
    for (int i = 0; i < IO_SLOTS; i++) {
        times[i] = late->io[i].time;
        for (int j = 0; j < IO_SLOTS; j++)
            if (other->io[j].activity == late->io[i].activity)
                times[i] = MAX(0, times[i] - other->io[j].time);
        sum += times[i];
    }
    for (int i = 0; sum > total && i < IO_SLOTS; i++)
        times[i] = (double)times[i] * total / sum;
    return MIN(total, sum);
}

/* Copies the parts of the delays that the rank has had since a time, and returns their length. */
static int64_t recent_delays(const struct timeline *timeline, int64_t since, struct span *delays,
                             int *count)
{
    int64_t length = 0;

    for (unsigned i = first_span(timeline); i < timeline->span_count; i++) {
        struct span span = timeline->spans[i % SPANS];

        span.start = MAX(span.start, since);
        if (!span.ordinary && span.end > span.start) {
            delays[(*count)++] = span;
            length += span.end - span.start;
        }
    }
    return length;
}

static int64_t append(struct timeline *timeline, int64_t at, int64_t length,
                      struct account *account, bool ordinary)
{
    push_span(timeline, (struct span){at, at + length, account, ordinary});
    return at + length;
}

int64_t timeline_explain(struct timeline *late, const struct timeline *punctual, int64_t time,
                         int64_t by, struct account *computing)
{
    struct work usual = latest_work(punctual);
    int64_t io_times[IO_SLOTS] = {0};
    int64_t io = excess_io(&late->stretch, &punctual->stretch, time, io_times);
    int64_t computed =
        computing ? MIN(timeline_computing(late, time), time - io - late->stretch.start) : 0;

    if (time - late->stretch.start < LEAST_WAIT)
        return 0;
    struct span delays[SPANS];
    int count = 0;
    int64_t delayed = recent_delays(late, usual.start, delays, &count);
    int64_t excess = MAX(0, computed - usual.computing), at = time - io - delayed - computed;

    late->span_count = 0;
    at = append(late, at, computed - excess, computing, true);
    for (int i = 0; i < count; i++)
        at = append(late, at, delays[i].end - delays[i].start, delays[i].account, false);
    at = append(late, at, excess, computing, false);
    for (int i = 0; i < IO_SLOTS; i++)
        if (io_times[i] > 0)
            at = append(late, at, io_times[i], &late->stretch.io[i].activity->account, false);
    timeline_restart(late, time);
    return CLAMP(by - io, 0, excess) + CLAMP(by - io - excess - delayed, 0, computed - excess);
}

void timeline_wait(struct timeline *waiter, const struct timeline *late, int64_t from, int64_t to)
{
    from = MAX(from, waiter->stretch.start);
    if (from >= to)
        return;
    for (unsigned i = first_span(late); i < late->span_count; i++) {
        const struct span *past = &late->spans[i % SPANS];
        struct span span = {MAX(past->start, from), MIN(past->end, to), past->account, false};

        if (span.end > span.start) {
            account_cell(span.account, waiter->actor)->waited += span.end - span.start;
            push_span(waiter, span);
        }
    }
    if (waiter->operation.activity && waiter->call_start <= from && to <= waiter->call_end) {
        waiter->operation.activity->loads[LOAD_LATE].time += to - from;
        waiter->operation.cell->own -= MIN(to - from, waiter->operation.cell->own);
    }
    timeline_restart(waiter, to);
}
