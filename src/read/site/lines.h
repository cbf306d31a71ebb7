/* lines.h - source lines, from a binary's DWARF. */
#pragma once
#include <libelf.h>
#include <stdint.h>

/* The caller frees both texts. Either may be NULL. */
struct source_line {
    char *file, *function;
    int line;
};

/* NULL if `elf` is NULL or has no debug information; the other functions accept that. */
struct lines *lines_open(Elf *elf);
void lines_free(struct lines *lines);

/* Where code from a system header has been inlined, this is the line that called it. */
struct source_line lines_find(struct lines *lines, uint64_t address);
