/* progress.h - a progress line on standard error, shown when that is a terminal. */
#pragma once

/* Cheap enough to call every few thousand items, from any thread. Work that ends within half a
 * second shows nothing. */
void progress_show(const char *doing, double fraction);
void progress_clear(void);
/* Ignores this thread's progress from now on, because it works beside one that shows its own. */
void progress_mute_thread(void);
/* The fraction last given to progress_show, whether or not it was shown. */
double progress_latest(void);
