#include "engine/file/registry.h"

enum { BUCKETS = 251 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct file *buckets[BUCKETS];

/* The link that points to the handle's file, or the null one at the end of its bucket. */
static struct file **link_to(MPI_File handle)
{
    struct file **link = &buckets[(uintptr_t)handle % BUCKETS];

    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

void registry_add(struct file *file)
{
    pthread_mutex_lock(&mutex);
    *link_to(file->handle) = file;
    pthread_mutex_unlock(&mutex);
}

void registry_remove(struct file *file)
{
    pthread_mutex_lock(&mutex);
    *link_to(file->handle) = file->next;
    pthread_mutex_unlock(&mutex);
}

struct file *registry_find(MPI_File handle)
{
    pthread_mutex_lock(&mutex);
    struct file *file = *link_to(handle);
    pthread_mutex_unlock(&mutex);
    return file;
}
