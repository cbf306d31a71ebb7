/* size.h - sizes as people type them. Needs libc alone. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Takes 4096, 4k, 4 KiB, 1.5GB and 2^31, in any case. k, M, G, T and their iB forms are powers of
 * 1024; kB, MB, GB and TB are powers of 1000. False unless the text is a whole number of bytes. */
bool size_parse(const char *text, int64_t *bytes);
