/* events.h - the codes in a block of events. docs/format.md says what follows each. */
#pragma once
#include <stdint.h>

enum {
    /* A slot stands for a kind and a site within one block, and remembers their last values. */
    SLOTS_MAX = 512,

    EVENT_ENTER_FAR = 127,   /* lower codes enter the slot of that number */
    EVENT_LEAVE_QUICK = 128, /* plus the ticks taken, with all values as expected */
    EVENT_LEAVE = 248,
    EVENT_LEAVE_PLAIN, /* of a call that began in an earlier block */
    EVENT_ABANDON,
    EVENT_FOLD,
    EVENT_BIND,
    EVENT_START,

    QUICK_TICKS = EVENT_LEAVE - EVENT_LEAVE_QUICK,
};

/* Follows EVENT_FOLD, and says that the call just ended was the first of a run of equal polls. */
struct __attribute__((packed)) fold {
    uint64_t count;
    uint64_t busy; /* ticks inside them */
    uint64_t span; /* ticks from the first's start to the last's end */
};
