#include "view/index/parallel.h"

#include <glib.h>
#include <stdatomic.h>

/* Login nodes have many cores, and many other users. */
enum { THREADS_MAX = 8 };

struct team {
    const struct parallel_work *work;
    void *data;
    size_t count;
    atomic_size_t next;
};

static void *take_items(void *data)
{
    struct team *team = data;
    void *state = team->work->begin ? team->work->begin(team->data) : team->data;

    for (size_t number; (number = team->next++) < team->count;)
        team->work->item(state, number);
    if (team->work->end)
        team->work->end(state);
    return NULL;
}

void parallel_run(const struct parallel_work *work, size_t count, void *data)
{
    struct team team = {work, data, count, 0};
    size_t size = MIN(MIN(g_get_num_processors(), THREADS_MAX), count);
    GThread *threads[THREADS_MAX];

    for (size_t i = 1; i < size; i++)
        threads[i] = g_thread_new("worker", take_items, &team);
    take_items(&team);
    for (size_t i = 1; i < size; i++)
        g_thread_join(threads[i]);
}
