#include "engine/collective/queue.h"

void queue_push(struct queue *queue, struct turn turn)
{
    int place = queue->count++;

    while (place > 0 && turn_precedes(&turn, &queue->turns[(place - 1) / 2])) {
        queue->turns[place] = queue->turns[(place - 1) / 2];
        place = (place - 1) / 2;
    }
    queue->turns[place] = turn;
}

struct turn queue_pop(struct queue *queue)
{
    struct turn *turns = queue->turns;
    struct turn next = turns[0], last = turns[--queue->count];
    int place = 0;

    for (int child = 1; child < queue->count; place = child, child = 2 * place + 1) {
        if (child + 1 < queue->count && turn_precedes(&turns[child + 1], &turns[child]))
            child++;
        if (!turn_precedes(&turns[child], &last))
            break;
        turns[place] = turns[child];
    }
    turns[place] = last;
    return next;
}
