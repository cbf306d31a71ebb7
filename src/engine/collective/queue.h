/* queue.h - which peer's parcel is next: a heap, ordered by round and then by peer. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct turn {
    int64_t round;
    int64_t offset; /* the parcel holds the sender's data from here on */
    int peer;       /* a domain for a sender, a rank for an aggregator */
};

struct queue {
    struct turn *turns; /* room for one for each peer; the first is the next */
    int count;
};

static inline bool turn_precedes(const struct turn *a, const struct turn *b)
{
    return a->round != b->round ? a->round < b->round : a->peer < b->peer;
}

void queue_push(struct queue *queue, struct turn turn);
struct turn queue_pop(struct queue *queue);
