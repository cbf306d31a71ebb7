#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static inline void fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s (%m)\n", line, condition);
    _Exit(99);
}
