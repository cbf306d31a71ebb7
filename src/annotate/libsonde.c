/* libsonde.c - what programs link. It passes calls on to the front library, if that is loaded. */
#pragma GCC visibility push(default)
#include "sonde.h"
#pragma GCC visibility pop

#include "annotate/annotate.h"
#include "annotate/fortran_text.h"

#pragma weak sonde_annotate_begin
#pragma weak sonde_annotate_end
#pragma weak sonde_annotate_mark
#pragma weak sonde_annotate_counter
#pragma weak sonde_annotate_pause
#pragma weak sonde_annotate_active

/* Not a tail call, since REC_CALLER lies in the frame of the function that uses this. */
#define PASS_ON(function, ...)                 \
    do {                                       \
        if (function) {                        \
            function(__VA_ARGS__, REC_CALLER); \
            __asm__ volatile("");              \
        }                                      \
    } while (0)

static size_t size_of(const char *name)
{
    return name ? strlen(name) : 0;
}

void sonde_region_begin(const char *name)
{
    PASS_ON(sonde_annotate_begin, name, size_of(name));
}

void sonde_region_end(const char *name)
{
    PASS_ON(sonde_annotate_end, name, size_of(name));
}

void sonde_mark(const char *name)
{
    PASS_ON(sonde_annotate_mark, name, size_of(name));
}

void sonde_counter(const char *name, double value)
{
    PASS_ON(sonde_annotate_counter, name, size_of(name), value);
}

void sonde_pause(void)
{
    if (sonde_annotate_pause)
        sonde_annotate_pause(true);
}

void sonde_resume(void)
{
    if (sonde_annotate_pause)
        sonde_annotate_pause(false);
}

int sonde_active(void)
{
    return sonde_annotate_active && sonde_annotate_active();
}

/* ---- The procedures of sonde.f90 ---- */

REC_EXPORT void sonde_region_begin_(const char *name, int length)
{
    PASS_ON(sonde_annotate_begin, name, fortran_text_size(name, length));
}

REC_EXPORT void sonde_region_end_(const char *name, int length)
{
    PASS_ON(sonde_annotate_end, name, fortran_text_size(name, length));
}

REC_EXPORT void sonde_mark_(const char *name, int length)
{
    PASS_ON(sonde_annotate_mark, name, fortran_text_size(name, length));
}

#define FORTRAN_COUNTER(kind, type)                                                             \
    REC_EXPORT void sonde_counter_##kind##_(const char *name, const type *value, int length)    \
    {                                                                                           \
        PASS_ON(sonde_annotate_counter, name, fortran_text_size(name, length), (double)*value); \
    }

FORTRAN_COUNTER(real64, double)
FORTRAN_COUNTER(real32, float)
FORTRAN_COUNTER(int64, int64_t)
FORTRAN_COUNTER(int32, int32_t)

REC_EXPORT void sonde_pause_(void) __attribute__((alias("sonde_pause")));
REC_EXPORT void sonde_resume_(void) __attribute__((alias("sonde_resume")));
REC_EXPORT int sonde_active_(void) __attribute__((alias("sonde_active")));
