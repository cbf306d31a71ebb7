/* mpe.h - how MPE's events and descriptions are stored. The reader pairs them into states.
 *
 * An event is an OP_EVENT whose NAME is the text MPE_EVENT_NAME of its id, so that summary mode
 * counts by id. It may have DATA, and a payload: PAYLOAD_0 to PAYLOAD_3 hold its bytes, padded with
 * zeros, and LENGTH is their number if they were packed, or 0 if they are a text. A word that is
 * left out is 0. */
#pragma once
#include <stdint.h>

#define MPE_EVENT_NAME "event %d"

/* A DEF_DESCRIPTION has the numbers sort, id and a state's final id. Its bytes are a name, a colour
 * and a format with a NUL between them, or none if the ids were only handed out. */
enum description_sort {
    DESCRIBES_STATE,
    DESCRIBES_EVENT,
    DESCRIBES_USE, /* the process has logged this id; in place of a final id, that of its NAME */
};
enum { DESCRIPTION_NUMBERS = 3 };

enum { PAYLOAD_SIZE = 32, PAYLOAD_WORDS = PAYLOAD_SIZE / sizeof(int64_t) };

struct payload {
    int64_t packed_size;
    union {
        char bytes[PAYLOAD_SIZE];
        int64_t words[PAYLOAD_WORDS];
    };
};

#define PAYLOAD_FIELDS \
    FIELD_LENGTH, FIELD_PAYLOAD_0, FIELD_PAYLOAD_1, FIELD_PAYLOAD_2, FIELD_PAYLOAD_3

/* The bytes of one packed number of a format's letter, or 0 if the letter is not a number's. */
static inline unsigned payload_number_size(char letter)
{
    switch (letter) {
    case 'h':
        return 2;
    case 'd':
    case 'x':
    case 'e':
        return 4;
    case 'l':
    case 'X':
    case 'E':
        return 8;
    default:
        return 0;
    }
}
