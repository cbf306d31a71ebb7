/* Built twice, as the same code at different lines. */
#include <unistd.h>

#ifndef LINE
#define LINE 1
#endif

int plugin_write(int fd, int size)
{
    static const char text[100];
#line LINE
    volatile int result = write(fd, text, size);

    return result;
}
