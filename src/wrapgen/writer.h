/* writer.h - collects the output, with #line directives that point at the templates. */
#pragma once
#include "wrapgen/source.h"

struct writer {
    GString *text;
    bool directives;

    GString *line;          /* the unfinished line */
    bool started;           /* it has more than white space */
    struct place origin;    /* of its first character that is not white space */
    struct place believed;  /* what the compiler will take the next line for */
    int lines, blank_lines; /* written, and held back */
    enum c_context context; /* at the end of the text */
    bool continued;         /* the last line ended in a backslash */
};

struct writer writer_new(bool directives);
/* Adds text that starts at `place`. */
void writer_add(struct writer *writer, struct place place, const char *text);
void writer_print(struct writer *writer, struct place place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Ends the current line, unless it is blank. */
void writer_end_line(struct writer *writer);
/* The whole text. The caller frees it. */
char *writer_finish(struct writer *writer);
