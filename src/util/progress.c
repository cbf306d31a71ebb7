#include "util/progress.h"

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static GMutex lock;
static gint64 next_time;
static bool shown;
static double latest;
static _Thread_local bool muted;

void progress_mute_thread(void)
{
    muted = true;
}

void progress_show(const char *doing, double fraction)
{
    if (muted)
        return;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    gint64 now = g_get_monotonic_time();

    latest = CLAMP(fraction, 0, 1);
    if (!next_time)
        next_time = now + G_USEC_PER_SEC / 2;
    if (now < next_time)
        return;
    next_time = now + G_USEC_PER_SEC / 5;
    shown = isatty(STDERR_FILENO);
    if (shown)
        fprintf(stderr, "\rsonde: %s %3.0f%%\033[K", doing, 100 * latest);
}

void progress_clear(void)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);

    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}

double progress_latest(void)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);

    return latest;
}
