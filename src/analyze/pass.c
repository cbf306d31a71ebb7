#include "analyze/pass.h"

#include "read/cursor.h"
#include "read/relay.h"
#include "util/progress.h"

/* What is kept for each of a few processes stays in the cache anyway. */
enum { MANY_PROCESSES = 256, LEAD = 8 };

/* The process is fetched first, since the scout finds everything else through it. */
static void look_ahead(const struct batch *batch, size_t position, const struct observer *scout)
{
    if (position + 2 * LEAD < batch->count)
        __builtin_prefetch(batch->calls[position + 2 * LEAD]->process);
    if (position + LEAD < batch->count)
        scout->call(scout->state, batch->calls[position + LEAD]);
}

static const struct call *next_of(void *cursor)
{
    return cursor_next(cursor);
}

static double progress_of(const void *cursor)
{
    return cursor_progress(cursor);
}

void pass_run_scouted(const struct run *run, const struct observer *observers, size_t count,
                      const struct observer *scout)
{
    struct cursor *cursor = cursor_open_all(run);
    struct relay *relay = relay_start((struct call_source){next_of, progress_of, cursor});
    bool scouting = scout && run->processes->len > MANY_PROCESSES;

    for (const struct batch *batch; (batch = relay_next(relay));) {
        for (size_t position = 0; position < batch->count; position++) {
            if (scouting)
                look_ahead(batch, position, scout);
            for (size_t i = 0; i < count; i++)
                observers[i].call(observers[i].state, batch->calls[position]);
        }
        progress_show("reading calls", batch->progress);
    }
    relay_close(relay);
    cursor_close(cursor);
}

void pass_run(const struct run *run, const struct observer *observers, size_t count)
{
    pass_run_scouted(run, observers, count, NULL);
}
