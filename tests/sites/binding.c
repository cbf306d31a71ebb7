/* Stands in for a language binding, with frames of fixed, large and changing size in turn. */
#include <alloca.h>
#include <string.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

int binding_write(int fd, int size, int depth);

static OWN_FRAME int with_changing_frame(int fd, int size, int depth)
{
    volatile char *room = memset(alloca(100 * depth + size), 0, size);

    return binding_write(fd, size, depth - 1) + room[0];
}

static OWN_FRAME int with_large_frame(int fd, int size, int depth)
{
    volatile char room[70000];

    room[size] = 0;
    return binding_write(fd, size, depth - 1) + room[size];
}

OWN_FRAME int binding_write(int fd, int size, int depth)
{
    volatile int result;

    if (depth == 0)
        result = write(fd, "0123456789", size);
    else
        result =
            depth % 2 ? with_changing_frame(fd, size, depth) : with_large_frame(fd, size, depth);
    return result;
}
