/* copies.h - knows a copy of a packed buffer by its contents, which must be among the last few that
 * the same thread has packed. */
#pragma once
#include <stddef.h>

/* Call when `buffer` has grown from `old_size` to `size` packed bytes. */
void copies_expect(const char *buffer, size_t old_size, size_t size);

/* The size of the packing that `buffer` starts with, if at most `limit`; else 0. `buffer` may be a
 * text. That is read past its NUL only if it is writable and has matched so far, and never into
 * memory that cannot be read. */
size_t copies_recognise(const char *buffer, size_t limit);
