/* symbols.h - finds the function that a wrapper stands in for. */
#pragma once
#include "record/record.h"

/* The next definition of `name` after Sonde's, also in a library that was loaded privately, as
 * Python's modules are. NULL if there is none. Slow, and may use the heap: keep the result. */
REC_EXPORT void *sonde_symbol_next(const char *name);
