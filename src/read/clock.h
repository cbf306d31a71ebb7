/* clock.h - turns a host's ticks into the run's time. All its processes share one mapping, which
 * never decreases, so the order of events on a host is kept. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* A stretch of ticks over which time is linear, short enough for integer arithmetic. */
struct clock_segment {
    uint64_t first_tick, last_tick;
    int64_t first_time;
    uint64_t rate; /* nanoseconds per tick, times 2^RATE_BITS */
};

enum { RATE_BITS = 32 };

struct clock *clock_new(void);
void clock_free(struct clock *clock);
void clock_add_anchor(struct clock *clock, int64_t tick, int64_t monotonic, int64_t realtime);
/* Call after the last anchor. Time 0 is then `realtime` on this host's real-time clock. */
void clock_fit(struct clock *clock, int64_t realtime);
/* Moves times from t to t + offset + drift * t. */
void clock_correct(struct clock *clock, double offset, double drift);

/* The outcome of the fit and all corrections: from monotonic time since the first anchor to the
 * run's time. */
struct clock_setting {
    double offset, scale;
};

struct clock_setting *clock_setting(struct clock *clock);

struct clock_segment clock_segment_at(const struct clock *clock, uint64_t tick);
int64_t clock_time(const struct clock *clock, uint64_t tick);
int64_t clock_time_of_monotonic(const struct clock *clock, int64_t monotonic);
int64_t clock_duration(const struct clock *clock, int64_t ticks);

/* As clock_time, quicker where ticks come in order. `cache` starts with first_tick above last_tick.
 */
static inline int64_t clock_time_cached(const struct clock *clock, struct clock_segment *cache,
                                        uint64_t tick)
{
    if (G_UNLIKELY(tick < cache->first_tick || tick > cache->last_tick))
        *cache = clock_segment_at(clock, tick);
    return cache->first_time +
           (int64_t)((unsigned __int128)(tick - cache->first_tick) * cache->rate >> RATE_BITS);
}
