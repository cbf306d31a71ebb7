/* clock.h - time in ticks of about 10 to 16 ns. The reader turns ticks into seconds by anchors, so
 * nothing is calibrated here; and each reading is rounded on its own, so no error adds up. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { CYCLE_SHIFT = 5, NANOSECOND_SHIFT = 4 };

extern __attribute__((visibility("hidden"))) bool clock_counts_cycles;

uint64_t clock_system_ticks(void);

static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(clock_counts_cycles, 1))
        return __builtin_ia32_rdtsc() >> CYCLE_SHIFT;
#endif
    return clock_system_ticks();
}

/* Takes the cycle counter if `cycles_allowed` and it is invariant. */
void clock_choose(bool cycles_allowed);

/* One moment on all three clocks, in the order of DEF_ANCHOR. */
struct anchor {
    int64_t tick, monotonic, realtime;
};

struct anchor clock_anchor(void);
