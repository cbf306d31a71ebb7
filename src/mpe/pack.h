/* pack.h - tells a packed buffer from a text, which programs pass in the same argument.
 *
 * A packed buffer holds NULs and a text may be short, so neither can be measured as the other.
 * MPE_Log_pack therefore remembers where it has packed, and how much. See also copies.h. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "format/mpe.h"

/* Copies what was packed at `buffer`, or else its text of at most `size` bytes. False if that
 * is empty. */
bool pack_read(struct payload *payload, const char *buffer, size_t size);
