/* A library that does I/O before main and after it. */
#include "scenario.h"

static void at_exit(void)
{
    put_in("atexit", 2);
}

__attribute__((constructor)) static void before(void)
{
    put_in("constructor", 1);
    atexit(at_exit);
}

__attribute__((destructor)) static void after(void)
{
    fputs("123", fopen("destructor", "w"));
}
