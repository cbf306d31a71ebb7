/* record.h - MPE 2's log format, CLOG-02.44.
 *
 * A file is a preamble of NUL-terminated words, blocks of records in order of time, and a table of
 * communicators. A record is a header, then 32-bit numbers and bytes as its type has them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLOG2_VERSION "CLOG-02.44"

enum {
    CLOG2_PREAMBLE_SIZE = 1024,
    CLOG2_HEADER_SIZE = 24,
    CLOG2_UUID_SIZE = 32,
    /* A description's bytes, each text with its NUL. */
    CLOG2_COLOR_SIZE = 24,
    CLOG2_NAME_SIZE = 32,
    CLOG2_FORMAT_SIZE = 40,
    CLOG2_DESCRIPTION_SIZE = CLOG2_COLOR_SIZE + CLOG2_NAME_SIZE + CLOG2_FORMAT_SIZE,

    CLOG2_WORLD = 0, /* the number of MPI_COMM_WORLD */
    CLOG2_SEND = -101,
    CLOG2_RECEIVE = -102,
    CLOG2_FIRST_STATE_ID = 600,
    CLOG2_FIRST_SINGLE_ID = 5000,
};

/* With each type's numbers. */
enum clog2_type {
    CLOG2_END_OF_LOG,
    CLOG2_END_OF_BLOCK,
    CLOG2_STATE_DESCRIPTION, /* ordinal, start id, final id */
    CLOG2_EVENT_DESCRIPTION, /* id */
    CLOG2_CONSTANT,
    CLOG2_BARE_EVENT,  /* id */
    CLOG2_CARGO_EVENT, /* id; bytes: the payload */
    CLOG2_MESSAGE, /* CLOG2_SEND or CLOG2_RECEIVE, the peer's communicator and rank, tag, size */
    CLOG2_COLLECTIVE,
    CLOG2_MEMBER, /* how it was made, a communicator, a rank in it, its world rank; bytes: a UUID */
    CLOG2_SOURCE_LINE,
    CLOG2_TIME_SHIFT,
    CLOG2_TYPE_COUNT
};

struct clog2_record {
    double time; /* seconds */
    int32_t comm, rank, thread, type;
    int32_t numbers[6];
    char bytes[CLOG2_DESCRIPTION_SIZE];
};

struct clog2_layout {
    uint8_t numbers, bytes;
};

static inline struct clog2_layout clog2_layout_of(enum clog2_type type)
{
    static const struct clog2_layout layouts[CLOG2_TYPE_COUNT] = {
        [CLOG2_STATE_DESCRIPTION] = {4, CLOG2_DESCRIPTION_SIZE},
        [CLOG2_EVENT_DESCRIPTION] = {2, CLOG2_DESCRIPTION_SIZE},
        [CLOG2_CONSTANT] = {2, CLOG2_NAME_SIZE},
        [CLOG2_BARE_EVENT] = {2, 0},
        [CLOG2_CARGO_EVENT] = {2, 32},
        [CLOG2_MESSAGE] = {6, 0},
        [CLOG2_COLLECTIVE] = {4, 0},
        [CLOG2_MEMBER] = {4, CLOG2_UUID_SIZE},
        [CLOG2_SOURCE_LINE] = {2, 40},
        [CLOG2_TIME_SHIFT] = {0, sizeof(double)},
    };

    return layouts[type];
}

static inline size_t clog2_size_of(enum clog2_type type)
{
    struct clog2_layout layout = clog2_layout_of(type);

    return CLOG2_HEADER_SIZE + layout.numbers * sizeof(int32_t) + layout.bytes;
}
