/* Decides whether a collective transfer needs an exchange. */
#include "engine/collective/collective.h"

#include <stdlib.h>

#include "engine/access/independent.h"
#include "engine/collective/domains.h"
#include "engine/collective/exchange.h"
#include "engine/support/errors.h"
#include "engine/support/trace.h"

enum { SAMPLED_RUNS = 256 };

void collective_trim(struct collective *collective)
{
    workspace_free(collective->workspace);
    collective->workspace = NULL;
}

/* Pieces of this size are accessed faster where they are than after an exchange. Between hosts
 * they must also be large enough not to share the file system's locks. */
static int64_t large_piece(const struct collective *collective)
{
    return collective->one_host ? 8 * KIB : larger(64 * KIB, collective->hints->striping_unit);
}

static bool may_need_exchange(const struct collective *collective, enum choice choice)
{
    if (choice != CHOICE_AUTOMATIC)
        return choice == CHOICE_ENABLE;
    return collective->group->size > 1 && (collective->views_have_holes || !collective->one_host);
}

struct sample {
    int64_t runs, pieces, bytes;
};

static bool add_to_sample(void *context, const struct run *run)
{
    struct sample *sample = context;

    sample->pieces += run->count;
    sample->bytes += run->count * run->length;
    return ++sample->runs < SAMPLED_RUNS;
}

/* Exact for a short description. A long one is not walked once more: the view's mean will do. */
static int64_t mean_piece_size(const struct transfer *transfer)
{
    const struct layout *view = transfer->view;
    struct sample sample = {0};

    if (layout_walk(view, transfer->position, transfer->length, add_to_sample, &sample))
        return sample.bytes / sample.pieces;
    return smaller(view->size / view->pieces, transfer->length / sample.pieces);
}

static void share_summaries(struct collective *collective, const struct transfer *transfer)
{
    const struct group *group = collective->group;
    struct summary own = {.bytes = transfer->length, .rank = group->rank};

    if (transfer->length > 0) {
        own.first = transfer_first(transfer);
        own.end = transfer_end(transfer);
        own.piece_size = smaller(mean_piece_size(transfer), GIB);
    }
    if (!collective->workspace)
        collective->workspace = workspace_new(collective);
    if (!collective->workspace)
        own.piece_size = -1;
    group_require(group, PMPI_Allgather(&own, sizeof own, MPI_BYTE, collective->summaries,
                                        sizeof own, MPI_BYTE, group->comm));
}

static int by_first_byte(const void *a, const void *b)
{
    int64_t first = ((const struct summary *)a)->first, other = ((const struct summary *)b)->first;

    return (first > other) - (first < other);
}

static bool is_in_file_order(const struct summary *summaries, int count)
{
    int64_t reached = 0;

    for (int i = 0; i < count; i++) {
        if (summaries[i].bytes > 0 && summaries[i].first < reached)
            return false;
        reached = larger(reached, summaries[i].end);
    }
    return true;
}

static bool is_interleaved(struct summary *summaries, int count)
{
    if (is_in_file_order(summaries, count))
        return false;
    qsort(summaries, count, sizeof *summaries, by_first_byte);
    return !is_in_file_order(summaries, count);
}

/* Every rank comes to the same answer, from the summaries alone. */
static bool needs_exchange(struct collective *collective, enum choice choice, struct region *all)
{
    int64_t end = 0, active = 0, largest = 0;

    *all = (struct region){.offset = INT64_MAX};
    for (int i = 0; i < collective->group->size; i++) {
        const struct summary *summary = &collective->summaries[i];
        if (summary->piece_size < 0)
            return false;
        if (summary->bytes == 0)
            continue;
        all->offset = smaller(all->offset, summary->first);
        all->bytes += summary->bytes;
        all->pieces += summary->bytes / summary->piece_size;
        end = larger(end, summary->end);
        largest = larger(largest, summary->end - summary->first);
        active++;
    }
    if (active == 0)
        return false;
    all->span = end - all->offset;
    if (choice == CHOICE_ENABLE)
        return true;
    if (active == 1 || all->bytes / all->pieces >= large_piece(collective))
        return false;
    if (!collective->one_host && largest < large_piece(collective))
        return true;
    return all->pieces > active && is_interleaved(collective->summaries, collective->group->size);
}

static bool plan_exchange(struct collective *collective, const struct transfer *transfer,
                          struct domains *domains)
{
    enum choice choice = collective->hints->two_phase[transfer->direction];
    struct region all;

    if (!may_need_exchange(collective, choice))
        return false;
    struct rec_call phase = phase_begin(PHASE_DOMAINS);
    share_summaries(collective, transfer);
    bool exchanging = needs_exchange(collective, choice, &all);
    if (exchanging)
        *domains = domains_choose(collective, transfer, &all);
    phase_end(phase);
    return exchanging;
}

int collective_transfer(struct collective *collective, const struct transfer *transfer, bool atomic,
                        int error, int64_t *moved)
{
    struct domains domains;
    bool exchanging = !atomic && plan_exchange(collective, transfer, &domains);
    int failure = exchanging ? exchange_run(collective, &domains, transfer, moved)
                             : independent_transfer(collective->storage, collective->hints,
                                                    transfer, atomic, moved);

    error = error ? error : error_class_of(failure);
    if (!exchanging && transfer->direction == READING)
        return error;
    /* This also keeps a rank from going on while an aggregator still holds its data. */
    error = group_agree(collective->group, error);
    if (error && exchanging)
        *moved = 0;
    return error;
}
