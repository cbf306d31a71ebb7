/* polls.h - folds a spin over several different polls, such as a test and a probe in turn.
 *
 * A short spin is recorded call by call. Once it has gone on for a while, each distinct poll gets
 * one more record, whose fold grows in place. Every record's time counts from the end of the one
 * before, so these share out the spin between them, one after another, and end where it ends. */
#pragma once
#include "format/events.h"
#include "record/frame.h"

enum { SPIN_POLLS_MAX = 64 };

struct spin_poll {
    const struct slot *slot;
    volatile struct fold *fold; /* in the live block */
    int64_t enter[ENTER_FIELDS_MAX], leave[LEAVE_FIELDS_MAX];
};

struct spin {
    unsigned records; /* of failed polls in a row, up to the encoder's `idle_end` */
    unsigned count, latest;
    uint64_t tick; /* at which the latest poll ended, while `count` is not 0 */
    struct spin_poll polls[SPIN_POLLS_MAX];
};

struct encoder;

/* Ends a poll that found nothing, had nothing inside it, and does not repeat the one before. */
void polls_leave(struct encoder *encoder, const struct frame *frame, const int64_t *values,
                 uint64_t now);
