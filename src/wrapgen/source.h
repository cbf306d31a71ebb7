/* source.h - the generator's input texts, and places in them. */
#pragma once
#include "util/error.h"

struct place {
    const char *file; /* NULL in text that no template wrote */
    int line;
};

/* As fail, with "FILE:LINE: " in front. */
bool fail_at(GError **error, struct place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A text file's content as by source_normalize. The caller frees it. */
char *source_read(const char *path, GError **error);
/* A copy without a byte-order mark, in which every line ends in one LF. The caller frees it. */
char *source_normalize(const char *name, const char *bytes, size_t size, GError **error);
/* The words of a text, which white space separates. */
GStrv source_words(const char *text);

/* What a position in C text is inside of. */
enum c_context { C_CODE, C_STRING, C_CHARACTER, C_LINE_COMMENT, C_BLOCK_COMMENT };

/* Steps over the next one or two characters, which must exist, and returns what follows. */
const char *c_step(const char *at, enum c_context *context);

static inline bool c_is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}
