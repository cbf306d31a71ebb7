/* Preloaded with a sanitizer's runtime, which this library's constructor starts. */
#include <malloc.h>
#include <stdlib.h>

/* The runtime would refuse a size that is no multiple of the alignment, as dd asks for. */
void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}
