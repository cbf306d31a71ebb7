#include "intercept/mpi/backend/groups.h"

#include <stdlib.h>

#include "record/record.h"

enum { RUN_FIRST, RUN_COUNT, RUN_STEP, RUN_NUMBERS };

const struct ranks no_ranks;

static struct handle_table groups;

/* Takes over `ranks.list`. */
static const struct ranks *intern(struct ranks ranks, const int64_t *runs, size_t run_count)
{
    ranks.id = sonde_rec_define(DEF_GROUP, runs, run_count * RUN_NUMBERS, NULL, 0);

    const struct ranks *stored = handles_find(&groups, ranks.id);
    if (!stored)
        stored = handles_add(&groups, ranks.id, &ranks, sizeof ranks);
    if (!stored || stored->list != ranks.list)
        free((void *)ranks.list);
    return stored ? stored : &no_ranks;
}

const struct ranks *ranks_of_world(int size)
{
    return intern((struct ranks){.size = size, .step = 1}, REC_VALUES(0, size, 1), 1);
}

static size_t find_runs(const int *list, int size, int64_t *runs)
{
    size_t count = 0;

    for (int start = 0, end; start < size; start = end) {
        int step = start + 1 < size ? list[start + 1] - list[start] : 1;
        int64_t *run = runs + RUN_NUMBERS * count++;

        for (end = start + 1; end < size && list[end] - list[end - 1] == step;)
            end++;
        run[RUN_FIRST] = list[start];
        run[RUN_COUNT] = end - start;
        run[RUN_STEP] = step;
    }
    return count;
}

/* NULL when memory has run out. */
static int *translate(MPI_Group group, int size, MPI_Group world)
{
    int *members = malloc(size * sizeof *members);
    int *list = members ? malloc(size * sizeof *list) : NULL;

    if (list) {
        for (int rank = 0; rank < size; rank++) {
            members[rank] = rank;
            list[rank] = MPI_UNDEFINED;
        }
        if (world != MPI_GROUP_NULL)
            PMPI_Group_translate_ranks(group, size, members, world, list);
        for (int rank = 0; rank < size; rank++)
            if (list[rank] < 0)
                list[rank] = PEER_OUTSIDE;
    }
    free(members);
    return list;
}

const struct ranks *ranks_of_group(MPI_Group group, MPI_Group world)
{
    struct ranks ranks = {0};

    if (PMPI_Group_size(group, &ranks.size) != MPI_SUCCESS || ranks.size == 0)
        return &no_ranks;
    /* Every run but the last has two members or more. */
    int64_t *runs = calloc(ranks.size / 2 + 1, RUN_NUMBERS * sizeof *runs);
    int *list = runs ? translate(group, ranks.size, world) : NULL;
    if (!list) {
        free(runs);
        sonde_rec_lose(1);
        return &no_ranks;
    }

    size_t run_count = find_runs(list, ranks.size, runs);
    if (run_count == 1) {
        ranks.first = runs[RUN_FIRST];
        ranks.step = runs[RUN_STEP];
        free(list);
    } else {
        ranks.list = list;
    }
    const struct ranks *stored = intern(ranks, runs, run_count);
    free(runs);
    return stored;
}
