/* writer.h - writes a CLOG2 file, big-endian as MPE's merged logs are. */
#pragma once
#include <stdio.h>

#include "clog2/record.h"

/* `file` must be seekable. Its error flag tells whether writing failed. */
struct clog2_writer *clog2_writer_new(FILE *file, int world_size);
/* Records must come in order of time, and an id's description before its first use. */
void clog2_write(struct clog2_writer *writer, const struct clog2_record *record);
/* Completes the file and frees the writer. */
void clog2_writer_finish(struct clog2_writer *writer);
