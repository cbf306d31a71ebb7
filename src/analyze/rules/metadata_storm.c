/* metadata-storm: time goes into opening, creating and looking at files, not into their data. */
#include "analyze/diagnosis/rule.h"

enum { LEAST_CALLS = 300, LEAST_LIBRARY_CALLS_EACH = 50, LEAST_REPEATS = 5 };

/* Every program opens its file. That is no storm, however many cheap calls others add. */
static bool is_rare_library_call(const struct io_activity *activity)
{
    return activity->kind->layer <= LAYER_MPI_IO &&
           activity->loads[LOAD_CALLS].count < LEAST_REPEATS * account_size(&activity->account);
}

/* A close may write what a library has held back, which no repair saves. */
static double saving(const struct inquiry *inquiry, const struct io_activity *activity)
{
    enum op op = activity->kind->op;
    struct load writes = activity->loads[LOAD_WRITES];

    if (op != OP_OPEN && op != OP_CLOSE && op != OP_STAT && op != OP_METADATA)
        return 0;
    if (is_rare_library_call(activity))
        return 0;
    return activity_time(activity) -
           MIN(writes.time, time_at_full_speed(inquiry, true, writes.bytes));
}

/* In a parallel library all ranks make each call together, so only the calls of one count. The
 * repaired program still opens and closes a file on each rank. */
static double confirm(const struct subject *subject)
{
    int64_t calls = subject->sum.loads[LOAD_CALLS].count;
    bool library = subject->sum.kind->layer <= LAYER_MPI_IO;

    if (calls < LEAST_CALLS || (library && calls < LEAST_LIBRARY_CALLS_EACH * subject->workers))
        return 0;
    return MAX(0.5, 1 - 2.0 * subject->workers / calls);
}

static void describe(const struct subject *subject, struct finding *finding)
{
    static const struct remedies remedies = {
        .pnetcdf = "Keep the file open, and define all variables in one define mode.",
        .hdf5 = "Keep files and datasets open, and use fewer, larger datasets. In parallel, set "
                "H5Pset_all_coll_metadata_ops and H5Pset_coll_metadata_write.",
        .mpi_io = "Open the file once and keep it open; put several steps in one file.",
        .system = "Keep files open, and put many pieces in one file. Where all ranks look at the "
                  "same files, let one do so and MPI_Bcast the answer.",
    };
    int64_t calls = subject->sum.loads[LOAD_CALLS].count;

    finding->message = g_strdup_printf(
        "%s open, close, create or look at %s, at %s each; %s takes most.",
        phrase_count(calls, "call").text, phrase_count(subject->file_count, "file").text,
        phrase_time((double)activity_time(&subject->sum) / calls).text, subject->sum.kind->name);
    finding->advice = g_strdup(remedy_for(subject, remedies));
}

const struct io_rule rule_metadata_storm = {"metadata-storm", .across_files = true,
                                            .saving = saving, .confirm = confirm,
                                            .describe = describe};
