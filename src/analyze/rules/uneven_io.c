/* serial-io and io-imbalance: ranks wait while one does the I/O, or while a few do most of it. */
#include "analyze/diagnosis/rule.h"

struct spread {
    double time, bytes; /* of all */
    double most_time, most_bytes;
};

static struct spread spread_of(const struct subject *subject)
{
    struct spread spread = {0};

    for (guint i = 0; i < subject->cells->len; i++) {
        const struct cell *cell = subject->cells->pdata[i];

        spread.time += cell->own;
        spread.bytes += cell->bytes;
        spread.most_time = MAX(spread.most_time, cell->own);
        spread.most_bytes = MAX(spread.most_bytes, cell->bytes);
    }
    return spread;
}

/* Collective calls share out their work themselves. */
static double saving(const struct inquiry *inquiry, const struct io_activity *activity)
{
    if (inquiry->run->ranks < 2 || activity->loads[LOAD_COLLECTIVE].count ||
        activity->kind->traits & TRAIT_COLLECTIVE)
        return 0;
    return activity_time(activity);
}

/* What is saved if all ranks work at once, each for an equal time. Only time that the others
 * really lose counts: hence the lower median. */
static double part_saved(const struct subject *subject, struct spread spread)
{
    if (subject->team_size < 2 || spread.bytes == 0 || subject->wall.lower < SCHEDULING_NOISE)
        return 0;
    return (subject->wall.lower - spread.time / subject->team_size) / subject->wall.upper;
}

static bool one_does_all(struct spread spread)
{
    return spread.most_bytes >= 0.99 * spread.bytes;
}

static bool is_serial(const struct subject *subject, struct spread spread)
{
    bool in_turns = spread.time < 1.2 * subject->wall.lower && spread.most_time < 0.7 * spread.time;

    return one_does_all(spread) || in_turns;
}

static double confirm_serial(const struct subject *subject)
{
    struct spread spread = spread_of(subject);

    return is_serial(subject, spread) ? part_saved(subject, spread) : 0;
}

static bool bytes_are_uneven(const struct subject *subject, struct spread spread)
{
    return spread.most_bytes >= 1.4 * spread.bytes / subject->team_size;
}

/* Equal bytes take unequal times on any busy machine, so those must differ by far more. */
static double confirm_imbalance(const struct subject *subject)
{
    struct spread spread = spread_of(subject);
    double others = (spread.time - spread.most_time) / MAX(1, subject->team_size - 1);
    double least_ratio = bytes_are_uneven(subject, spread) ? 1.5 : 4;

    return !is_serial(subject, spread) && spread.most_time >= least_ratio * others
               ? part_saved(subject, spread)
               : 0;
}

static void name_slowest(const struct subject *subject, struct finding *finding, double least)
{
    g_array_set_size(finding->ranks, 0);
    for (guint i = 0; i < subject->cells->len; i++) {
        const struct cell *cell = subject->cells->pdata[i];

        if (cell->own >= least)
            finding_add_rank(finding, subject->inquiry->ledger->actors[cell->actor].rank);
    }
}

static void describe_serial(const struct subject *subject, struct finding *finding)
{
    bool reads = subject->sum.kind->op == OP_READ;
    struct remedies remedies = {
        .pnetcdf = "Let every rank move its own part at once, with ncmpi_*_vara_all.",
        .hdf5 = "Open the file on all ranks with H5Pset_fapl_mpio, and let each move its own "
                "hyperslab at once.",
        .system = reads ? "Let every rank read its own part at once, with MPI_File_read_at_all."
                        : "Let every rank write its own part at once, with MPI_File_write_at_all.",
    };
    struct spread spread = spread_of(subject);

    if (one_does_all(spread))
        name_slowest(subject, finding, spread.most_time);
    finding->message = g_strdup_printf("%s in %s: %s in %s, while the other ranks wait.",
                                       one_does_all(spread) ? "One rank does all the I/O"
                                                            : "One rank at a time does its I/O",
                                       subject->sum.kind->name, text_bytes(spread.bytes).text,
                                       phrase_time(subject->wall.lower).text);
    finding->advice = g_strdup(remedy_for(subject, remedies));
}

static void describe_imbalance(const struct subject *subject, struct finding *finding)
{
    struct spread spread = spread_of(subject);
    double mean = spread.time / subject->team_size;

    name_slowest(subject, finding, (mean + spread.most_time) / 2);
    finding->message = g_strdup_printf(
        "The slowest rank spends %s in %s against a mean of %s, while the others wait. The largest "
        "share is %s against a mean of %s.",
        phrase_time(spread.most_time).text, subject->sum.kind->name, phrase_time(mean).text,
        text_bytes(spread.most_bytes).text, text_bytes(spread.bytes / subject->team_size).text);
    finding->advice = g_strdup(
        bytes_are_uneven(subject, spread)
            ? "Give the ranks equal shares, or use collective calls, which spread the bytes evenly "
              "over the aggregators."
            : "The shares are even, so look at those ranks' hosts and at the servers that hold "
              "their data (`lfs getstripe` on Lustre); `sonde bench` measures them.");
}

const struct io_rule rule_serial_io = {"serial-io", .by_direction = true, .saving = saving,
                                       .confirm = confirm_serial, .describe = describe_serial};
const struct io_rule rule_io_imbalance = {"io-imbalance", .by_direction = true, .saving = saving,
                                          .confirm = confirm_imbalance,
                                          .describe = describe_imbalance};
