#include "analyze/diagnosis/rule.h"

#include "analyze/baseline.h"

static const double default_bytes_per_second = 2147483648.0;
enum { LEAST_MEASURED_BYTES = 8 << 20 };
/* Nanoseconds a piece, as ROMIO takes in the benchmark's case of collective-overhead. */
enum { LISTING_TIME = 200 };

struct claim {
    struct io_activity *activity;
    double part; /* of its time */
};

static void add_activity(struct io_activity *sum, const struct io_activity *activity)
{
    for (int i = 0; i < LOAD_COUNT; i++) {
        sum->loads[i].count += activity->loads[i].count;
        sum->loads[i].bytes += activity->loads[i].bytes;
        sum->loads[i].time += activity->loads[i].time;
    }
    account_add(&sum->account, &activity->account, 1);
}

static double claimed_time(const struct claim *claim)
{
    return claim->part * activity_time(claim->activity);
}

static struct subject subject_of(const struct inquiry *inquiry, const GArray *claims)
{
    g_autoptr(GHashTable) families = g_hash_table_new(NULL, NULL);
    const struct claim *all = (struct claim *)claims->data, *largest = all;
    struct subject subject = {.inquiry = inquiry};

    for (const struct claim *claim = all; claim < all + claims->len; claim++) {
        add_activity(&subject.sum, claim->activity);
        if (g_hash_table_add(families, claim->activity->family))
            subject.file_count += claim->activity->family->file_count;
        if (claimed_time(claim) > claimed_time(largest))
            largest = claim;
    }
    subject.sum.kind = largest->activity->kind;
    subject.sum.site = largest->activity->site;
    subject.sum.family = largest->activity->family;
    subject.sum.cause = largest->activity->cause;
    subject.sum.writes = largest->activity->writes;
    subject.cells = account_cells(&subject.sum.account);
    for (guint i = 0; i < subject.cells->len; i++) {
        const struct cell *cell = subject.cells->pdata[i];

        subject.workers += cell->own > 0;
        subject.team_size =
            MAX(subject.team_size, (int)inquiry->ledger->actors[cell->actor].team->size);
    }
    subject.wall = ledger_wall_time(inquiry->ledger, &subject.sum.account);
    return subject;
}

static void state_finding(struct inquiry *inquiry, const struct io_rule *rule,
                          const struct subject *subject, double saving)
{
    struct finding *finding = inquiry_add(inquiry, rule->kind, saving);

    finding->path = subject->sum.family->costliest->path->text;
    finding->site = subject->sum.site;
    for (guint i = 0; i < subject->cells->len; i++) {
        const struct cell *cell = subject->cells->pdata[i];

        if (cell->own > 0)
            finding_add_rank(finding, inquiry->ledger->actors[cell->actor].rank);
    }
    rule->describe(subject, finding);
    if (subject->file_count > 1 && !rule->across_files) {
        g_autofree char *message = finding->message;

        finding->message = g_strdup_printf("%s This covers %s files with such names.", message,
                                           text_count(subject->file_count).text);
    }
}

static void judge(struct inquiry *inquiry, const struct io_rule *rule, const GArray *claims)
{
    const struct claim *all = (struct claim *)claims->data, *end = all + claims->len;
    double most = 0;

    for (const struct claim *claim = all; claim < end; claim++)
        most += claimed_time(claim);
    if (most < inquiry->least_saving)
        return;
    struct subject subject = subject_of(inquiry, claims);
    double confirmed = subject.workers ? MIN(1, rule->confirm(&subject)) : 0;
    struct account saved = {0};

    for (const struct claim *claim = all; confirmed > 0 && claim < end; claim++)
        account_add(&saved, &claim->activity->account, claim->part);
    double saving = confirmed * ledger_wall_time(inquiry->ledger, &saved).upper;

    if (saving >= inquiry->least_saving) {
        for (const struct claim *claim = all; claim < end; claim++)
            claim->activity->unclaimed -= rule->settles ? 1 : claim->part * confirmed;
        state_finding(inquiry, rule, &subject, saving);
    }
    account_clear(&saved);
    account_clear(&subject.sum.account);
    g_ptr_array_unref(subject.cells);
}

void io_rule_apply(struct inquiry *inquiry, const struct io_rule *rule)
{
    g_autoptr(GHashTable) general = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) reading = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const GPtrArray *activities = inquiry->activities->all;

    for (guint i = 0; i < activities->len; i++) {
        struct io_activity *activity = activities->pdata[i];
        double time = activity_time(activity);
        double saving = time > 0 ? rule->saving(inquiry, activity) : 0;

        if (saving <= 0 || activity->unclaimed <= 0)
            continue;
        struct claim claim = {activity, MIN(saving / time, activity->unclaimed)};
        struct family *key = rule->across_files ? NULL : activity->family;
        GHashTable *by_family =
            rule->by_direction && activity->kind->op == OP_READ ? reading : general;
        GArray *claims = g_hash_table_lookup(by_family, key);

        if (!claims) {
            claims = g_array_new(false, false, sizeof claim);
            g_hash_table_insert(by_family, key, claims);
            g_ptr_array_add(groups, claims);
        }
        g_array_append_val(claims, claim);
    }
    for (guint i = 0; i < groups->len; i++)
        judge(inquiry, rule, groups->pdata[i]);
}

double time_at_full_speed(const struct inquiry *inquiry, bool writes, double bytes)
{
    struct load large = inquiry->activities->large[writes];
    enum baseline_op op = writes ? BASELINE_WRITE : BASELINE_READ;
    double rate = inquiry->baseline ? baseline_best(inquiry->baseline, op, NULL) : 0;

    if (rate <= 0 && large.bytes >= LEAST_MEASURED_BYTES)
        return bytes * large.time / large.bytes;
    return 1e9 * bytes / (rate > 0 ? rate : default_bytes_per_second);
}

double time_beyond_full_speed(const struct inquiry *inquiry, bool writes, struct load load)
{
    return MAX(0, load.time - time_at_full_speed(inquiry, writes, load.bytes));
}

double time_to_list_pieces(const struct io_activity *activity)
{
    return (double)activity->loads[LOAD_PIECES].count * LISTING_TIME;
}

const char *remedy_for(const struct subject *subject, struct remedies remedies)
{
    enum layer layer = subject->sum.kind->layer;

    if (layer == LAYER_PNETCDF && remedies.pnetcdf)
        return remedies.pnetcdf;
    if (layer == LAYER_HDF5 && remedies.hdf5)
        return remedies.hdf5;
    return (layer <= LAYER_MPI_IO && remedies.mpi_io) || !remedies.system ? remedies.mpi_io
                                                                          : remedies.system;
}

bool uses_ompio(const struct inquiry *inquiry)
{
    const struct process *first = inquiry->run->processes->pdata[0];

    return first->mpi_library && strstr(first->mpi_library, "Open MPI") &&
           !inquiry->activities->romio;
}

const char *how_to_hint(const struct subject *subject)
{
    return remedy_for(subject, (struct remedies){
                                   .pnetcdf = "in the MPI_Info of ncmpi_create or ncmpi_open",
                                   .hdf5 = "in the MPI_Info of H5Pset_fapl_mpio",
                                   .mpi_io = "in the MPI_Info of MPI_File_open",
                               });
}
