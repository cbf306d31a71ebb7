/* Preloaded with a sanitizer's runtime, which this library's constructor starts. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

/* The runtime would refuse a size that is no multiple of the alignment, as dd asks for. */
void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

/* The runtime cannot see a stream's lock, which also guards the recorder's mark for that stream. */
void _IO_flockfile(FILE *stream), _IO_funlockfile(FILE *stream);
int _IO_ftrylockfile(FILE *stream);

void flockfile(FILE *stream)
{
    _IO_flockfile(stream);
    __tsan_acquire(stream);
}

int ftrylockfile(FILE *stream)
{
    int busy = _IO_ftrylockfile(stream);

    if (!busy)
        __tsan_acquire(stream);
    return busy;
}

void funlockfile(FILE *stream)
{
    __tsan_release(stream);
    _IO_funlockfile(stream);
}
#endif
