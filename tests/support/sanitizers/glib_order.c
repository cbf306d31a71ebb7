/* GLib waits on futexes, which ThreadSanitizer cannot see. These wrappers tell it of the order. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* cmake/Sanitizers.cmake gives the linker a --wrap for each. */
#define WRAP(name) \
    __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)

WRAP(g_async_queue_push);
WRAP(g_async_queue_pop);
WRAP(g_mutex_lock);
WRAP(g_mutex_unlock);
WRAP(g_thread_pool_new);
WRAP(g_thread_pool_push);
WRAP(g_thread_pool_free);

void wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(queue);
    real_g_async_queue_push(queue, item);
}

void *wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    void *item = real_g_async_queue_pop(queue);

    __tsan_acquire(queue);
    return item;
}

void wrap_g_mutex_lock(GMutex *mutex)
{
    real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    real_g_mutex_unlock(mutex);
}

struct task {
    GFunc function;
    void *state;
};

static void run_task(void *item, void *data)
{
    struct task *task = data;

    __tsan_acquire(&task->state);
    task->function(item, task->state);
    __tsan_release(task);
}

GThreadPool *wrap_g_thread_pool_new(GFunc function, void *state, int threads, gboolean exclusive,
                                    GError **error)
{
    struct task *task = g_memdup2(&(struct task){function, state}, sizeof *task);

    return real_g_thread_pool_new(run_task, task, threads, exclusive, error);
}

/* Another address than at a task's end, so that tasks stay unordered among themselves. */
gboolean wrap_g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(&((struct task *)pool->user_data)->state);
    return real_g_thread_pool_push(pool, item, error);
}

void wrap_g_thread_pool_free(GThreadPool *pool, gboolean at_once, gboolean wait)
{
    struct task *task = pool->user_data;

    real_g_thread_pool_free(pool, at_once, wait);
    __tsan_acquire(task);
    g_free(task);
}
