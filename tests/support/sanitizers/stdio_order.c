/* Tells ThreadSanitizer of a stream's lock, which also guards the recorder's mark for it. */
#include <stdio.h>

#include "wrap.h"

WRAP(flockfile);
WRAP(ftrylockfile);
WRAP(funlockfile);

void wrap_flockfile(FILE *stream)
{
    real_flockfile(stream);
    __tsan_acquire(stream);
}

int wrap_ftrylockfile(FILE *stream)
{
    int busy = real_ftrylockfile(stream);

    if (!busy)
        __tsan_acquire(stream);
    return busy;
}

void wrap_funlockfile(FILE *stream)
{
    __tsan_release(stream);
    real_funlockfile(stream);
}
