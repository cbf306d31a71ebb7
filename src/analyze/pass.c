#include "analyze/pass.h"

#include "read/cursor.h"
#include "util/progress.h"

void pass_run(const struct run *run, const struct observer *observers, size_t count)
{
    struct cursor *cursor = cursor_open_all(run);
    unsigned seen = 0;

    for (const struct call *call; (call = cursor_next(cursor));) {
        for (size_t i = 0; i < count; i++)
            observers[i].call(observers[i].state, call);
        if (++seen % 65536 == 0)
            progress_show("reading calls", cursor_progress(cursor));
    }
    cursor_close(cursor);
}
