/* group.c - the members of a group, which is stored as runs of first, count and step. */
#include "read/run.h"

int group_world_rank(const struct group *group, int rank)
{
    const int64_t *run = group->runs->numbers;

    if (rank < 0 || rank >= group->size)
        return PEER_OUTSIDE;
    for (; rank >= run[1]; run += 3)
        rank -= (int)run[1];
    int64_t member = run[0] + rank * run[2];
    return member >= 0 && member <= INT32_MAX ? (int)member : PEER_OUTSIDE;
}

int group_rank_of(const struct group *group, int world_rank)
{
    const int64_t *run = group->runs->numbers;

    for (int before = 0; world_rank >= 0 && before < group->size; before += (int)run[1], run += 3) {
        int64_t steps = run[2] ? (world_rank - run[0]) / run[2] : 0;

        if (steps >= 0 && steps < run[1] && run[0] + steps * run[2] == world_rank)
            return before + (int)steps;
    }
    return -1;
}
