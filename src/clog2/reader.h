/* reader.h - steps through the records of a CLOG2 file in memory. A copy reads on independently. */
#pragma once
#include "clog2/record.h"
#include "util/error.h"

struct clog2_reader {
    int world_size;
    int single_ids; /* how many MPE_Log_get_solo_eventID handed out */
    bool merged;    /* else it is one process's temporary file */
    bool ended;     /* the end of the log was seen */
    int64_t damaged_blocks;

    const uint8_t *bytes;
    size_t size, at, block_size, block_end;
    bool big_endian;
};

/* `name` is for the error. */
bool clog2_open(struct clog2_reader *reader, const void *bytes, size_t size, const char *name,
                GError **error);
/* False at the end. What follows damage in a block is skipped. */
bool clog2_next(struct clog2_reader *reader, struct clog2_record *record);
