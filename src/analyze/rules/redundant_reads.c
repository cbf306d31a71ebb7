/* redundant-reads: the same bytes are read again, though nothing has written to the file. */
#include "analyze/diagnosis/ranges.h"
#include "analyze/diagnosis/rule.h"

struct rereading {
    struct inquiry *inquiry;
    struct ranges *ranges;
    /* By the index of a path. Reads are compared only within one version of a file. */
    uint32_t *versions;
};

static void count_repeats(void *state, const struct range *ranges, size_t count)
{
    struct rereading *rereading = state;
    struct inquiry *inquiry = rereading->inquiry;
    struct family *family =
        files_find(inquiry->activities->files, inquiry->run->names->pdata[ranges->file])->family;
    int64_t covered = 0;
    uint32_t version = 0;

    for (const struct range *range = ranges; range < ranges + count; range++) {
        if (range->owner != version)
            covered = 0;
        family->bytes_placed += range->end - range->start;
        family->bytes_reread += MAX(0, MIN(covered, range->end) - range->start);
        covered = MAX(covered, range->end);
        version = range->owner;
    }
}

static void *begin(struct inquiry *inquiry)
{
    struct rereading *rereading = g_new(struct rereading, 1);

    *rereading = (struct rereading){inquiry, ranges_new(inquiry->ledger, count_repeats, rereading),
                                    g_new0(uint32_t, inquiry->run->names->len)};
    return rereading;
}

/* A collective read fetches shared bytes once, and a read in order to write is another rule's. */
static void watch(void *state, const struct call *call, const struct operation *operation)
{
    struct rereading *rereading = state;

    if (!operation)
        return;
    uint32_t *version = &rereading->versions[operation->file->path->index];

    if (call->kind->op == OP_WRITE) {
        ++*version;
    } else if (ranges_wanted(call, operation) && !operation->activity->writes &&
               !(call->kind->traits & TRAIT_COLLECTIVE)) {
        ranges_add(rereading->ranges, rereading->inquiry->activities->extents, call, operation,
                   *version);
        if (ranges_full(rereading->ranges))
            ranges_flush(rereading->ranges);
    }
}

static void finish(void *state)
{
    ranges_flush(((struct rereading *)state)->ranges);
}

static void end(void *state)
{
    struct rereading *rereading = state;

    ranges_free(rereading->ranges);
    g_free(rereading->versions);
    g_free(rereading);
}

const struct watcher rule_rereading = {OP_BIT(OP_READ) | OP_BIT(OP_WRITE), .begin = begin,
                                       .call = watch, .finish = finish, .end = end};

static double repeated_part(const struct family *family)
{
    return family->bytes_placed ? (double)family->bytes_reread / family->bytes_placed : 0;
}

static double saving(const struct inquiry *inquiry, const struct io_activity *activity)
{
    (void)inquiry;
    if (activity->kind->op != OP_READ || activity->loads[LOAD_COLLECTIVE].count)
        return 0;
    return activity_time(activity) * repeated_part(activity->family);
}

/* Neighbours' halos overlap a little by design. */
static double confirm(const struct subject *subject)
{
    return repeated_part(subject->sum.family) >= 1.0 / 3;
}

static void describe(const struct subject *subject, struct finding *finding)
{
    static const struct remedies remedies = {
        .pnetcdf = "read them with a collective call (ncmpi_get_*_all), which fetches them once",
        .hdf5 =
            "read them with H5Pset_dxpl_mpio(H5FD_MPIO_COLLECTIVE), or on one rank and MPI_Bcast",
        .mpi_io = "read them with MPI_File_read_all, or on one rank and MPI_Bcast",
        .system = "read them on one rank and MPI_Bcast",
    };
    const struct family *family = subject->sum.family;
    int64_t distinct = family->bytes_placed - family->bytes_reread;

    finding->message = g_strdup_printf("Calls to %s fetch the same %s %.1f times over, %s in all.",
                                       subject->sum.kind->name, text_bytes(distinct).text,
                                       (double)family->bytes_placed / distinct,
                                       text_bytes(family->bytes_placed).text);
    finding->advice = family->shared
                          ? g_strdup_printf("Keep the data in memory once read. Where ranks need "
                                            "the same bytes, %s.",
                                            remedy_for(subject, remedies))
                          : g_strdup("Read the data once and keep it in memory.");
}

const struct io_rule rule_redundant_reads = {"redundant-reads", .needs_trace = true,
                                             .saving = saving, .confirm = confirm,
                                             .describe = describe};
