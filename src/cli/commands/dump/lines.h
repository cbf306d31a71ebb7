/* lines.h - prints calls, one to a line. */
#pragma once
#include "read/call.h"

enum format { FORMAT_TEXT, FORMAT_JSONL, FORMAT_CSV };

/* Prints the heading, if the format has one. */
struct lines *lines_begin(const struct run *run, enum format format);
/* False once standard output has failed. */
bool lines_print(struct lines *lines, const struct call *call);
void lines_end(struct lines *lines);
