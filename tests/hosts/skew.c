/* Preloaded, it puts the real-time clock of host nodeN ahead by N hours, times SKEW_HOURS. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    struct utsname system;
    long hours = getenv("SKEW_HOURS") ? strtol(getenv("SKEW_HOURS"), NULL, 10) : 1;
    int result = (int)syscall(SYS_clock_gettime, clock, now);

    if (clock == CLOCK_REALTIME && uname(&system) == 0 && !strncmp(system.nodename, "node", 4))
        now->tv_sec += 3600 * hours * strtol(system.nodename + 4, NULL, 10);
    return result;
}
