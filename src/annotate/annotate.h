/* annotate.h - regions, marks and counters, as the front library exports them to libsonde and to
 * the Python module. A name is `size` bytes. `caller` gives the site; NULL means this call's own.
 */
#pragma once
#include "record/record.h"

REC_EXPORT void sonde_annotate_begin(const char *name, size_t size, rec_caller caller);
/* A NULL name stands for the innermost region. */
REC_EXPORT void sonde_annotate_end(const char *name, size_t size, rec_caller caller);
REC_EXPORT void sonde_annotate_mark(const char *name, size_t size, rec_caller caller);
REC_EXPORT void sonde_annotate_counter(const char *name, size_t size, double value,
                                       rec_caller caller);
REC_EXPORT void sonde_annotate_pause(bool paused);
REC_EXPORT bool sonde_annotate_active(void);
