#include "record/clock.h"

#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "record/kernel.h"

bool clock_counts_cycles;

static int64_t nanoseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

uint64_t clock_system_ticks(void)
{
    return (uint64_t)nanoseconds(CLOCK_MONOTONIC) >> NANOSECOND_SHIFT;
}

static bool cycles_are_invariant(void)
{
#ifdef __x86_64__
    enum { POWER_MANAGEMENT_LEAF = 0x80000007, INVARIANT_TSC = 1 << 8 };
    unsigned eax, ebx, ecx, edx;
    char source[32];

    /* The kernel has tested the counter across cores, and falls back to a timer chip if it fails.
     * Only in a virtual machine does it prefer another source to a sound counter. */
    kernel_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                     sizeof source);
    if (!strcmp(source, "tsc\n"))
        return true;
    if (!strcmp(source, "hpet\n") || !strcmp(source, "acpi_pm\n"))
        return false;
    return __get_cpuid(POWER_MANAGEMENT_LEAF, &eax, &ebx, &ecx, &edx) && (edx & INVARIANT_TSC);
#else
    return false;
#endif
}

void clock_choose(bool cycles_allowed)
{
    clock_counts_cycles = cycles_allowed && cycles_are_invariant();
}

struct anchor clock_anchor(void)
{
    struct anchor best = {0, 0, 0};
    uint64_t narrowest = UINT64_MAX;

    /* An interrupt between the readings would spoil a single try. */
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks();
        int64_t monotonic = nanoseconds(CLOCK_MONOTONIC);
        uint64_t middle = clock_ticks();
        int64_t realtime = nanoseconds(CLOCK_REALTIME);
        uint64_t width = clock_ticks() - before;

        if (width < narrowest) {
            narrowest = width;
            best = (struct anchor){(int64_t)(before + (middle - before) / 2), monotonic, realtime};
        }
    }
    return best;
}
