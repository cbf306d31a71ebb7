/* failed-io: a call that moves or keeps the program's data has failed. */
#include <fcntl.h>

#include "analyze/diagnosis/faults.h"
#include "analyze/diagnosis/rule.h"
#include "analyze/match/requests.h"
#include "read/tally.h"

struct failures {
    struct inquiry *inquiry;
    struct faults *faults;
    GHashTable *unopened; /* by path: the struct refusal, until an open succeeds */
    /* By process: the end of its latest reported call, so that those inside it are not. */
    int64_t *reported_until;
};

struct refusal {
    struct fault key;
    GArray *ranks;
};

static const struct {
    const char *errors, *advice;
} cures[] = {
    {"ENOSPC EDQUOT MPI_ERR_NO_SPACE MPI_ERR_QUOTA", "Free some space, or raise the quota."},
    {"NC_EPENDING", "Complete all requests with ncmpi_wait_all before closing the file."},
    {"EFBIG", "Raise the limit on file size (ulimit -f), or split the file."},
    {"EACCES EPERM EROFS", "Check the permissions of the file and its folder."},
    {"MPI_ERR_ACCESS", "Check the mode given to MPI_File_open, and the file's permissions."},
    {"EBADF MPI_ERR_READ_ONLY MPI_ERR_AMODE", "Open the file in a mode that allows this call."},
    {"ENOENT MPI_ERR_NO_SUCH_FILE MPI_ERR_BAD_FILE",
     "Check the path, and create its folder first."},
    {"EMFILE ENFILE", "Close files after use, or raise the limit (ulimit -n)."},
};

static void free_refusal(void *data)
{
    g_array_unref(((struct refusal *)data)->ranks);
    g_free(data);
}

static void *begin(struct inquiry *inquiry)
{
    struct failures *failures = g_new(struct failures, 1);

    *failures = (struct failures){inquiry, faults_new(),
                                  g_hash_table_new_full(NULL, NULL, NULL, free_refusal),
                                  g_new0(int64_t, inquiry->run->processes->len)};
    return failures;
}

static bool among(const struct name *error, const char *list)
{
    size_t length = strlen(error->text);

    for (const char *at = list; length && (at = strstr(at, error->text)); at += length)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static bool opens_to_write(const struct call *call)
{
    const struct name *mode = call_name(call, FIELD_MODE);

    if (call->kind->layer == LAYER_STDIO)
        return mode && mode->text[0] != 'r';
    return call_value(call, FIELD_FLAGS, 0) & O_CREAT;
}

/* Programs find out what exists, and what a file system can do, by trying. */
static bool is_a_question(const struct call *call, const struct name *error)
{
    enum op op = call->kind->op;

    if (among(error, "EINTR EAGAIN EWOULDBLOCK EINPROGRESS ECANCELED"))
        return true;
    if (op == OP_READ || op == OP_WRITE || op == OP_CLOSE)
        return false;
    if (among(error, "ENOSPC EDQUOT EIO EFBIG EMFILE ENFILE ESTALE MPI_ERR_NO_SPACE MPI_ERR_QUOTA"))
        return false;
    if (op == OP_SYNC)
        return among(error, "EINVAL ENOTSUP EOPNOTSUPP");
    if (op != OP_OPEN || among(error, "EEXIST MPI_ERR_FILE_EXISTS"))
        return call->kind->layer != LAYER_MPI_IO || !(call->kind->traits & TRAIT_COLLECTIVE) ||
               op == OP_OPEN;
    return call->kind->layer >= LAYER_STDIO ? !opens_to_write(call)
                                            : call_value(call, FIELD_OBJECT, 0) != 0;
}

static void refuse(struct failures *failures, struct fault key, int rank)
{
    struct refusal *refusal = g_hash_table_lookup(failures->unopened, key.path);

    if (!refusal) {
        refusal = g_new(struct refusal, 1);
        *refusal = (struct refusal){key, g_array_new(false, false, sizeof(int))};
        g_hash_table_insert(failures->unopened, (void *)key.path, refusal);
    }
    if (refusal->ranks->len < 1 << 20)
        g_array_append_val(refusal->ranks, rank);
}

static void watch_notes(struct failures *failures, const struct call *call)
{
    for (const struct call *note = call->notes; note; note = note->notes) {
        const struct name *error = call_name(note, FIELD_ERROR);
        const struct name *path = error ? call_name(note, FIELD_PATH) : NULL;

        if (path && note->kind->op == NOTE_DONE && note_origin(note) && !among(error, "ECANCELED"))
            faults_add(
                failures->faults,
                (struct fault){note_origin(note), note_origin_site(note), error, .path = path},
                call->process->owner_rank, 1);
    }
}

static void watch(void *state, const struct call *call, const struct operation *operation)
{
    struct failures *failures = state;

    if (!operation)
        return;
    const struct name *error = call_name(call, FIELD_ERROR), *path = operation->file->path;
    int64_t *reported_until = &failures->reported_until[call->process->index];
    bool outermost = call_is_outermost(call);

    if (call->kind->op == OP_COMPLETE) {
        watch_notes(failures, call);
    } else if (!error) {
        if (call->kind->op == OP_OPEN && outermost && call->ending == CALL_RETURNED)
            g_hash_table_remove(failures->unopened, path);
    } else if (!is_a_question(call, error) &&
               (outermost || (call->kind->op != OP_OPEN && call->start >= *reported_until))) {
        struct fault key = {call->kind, operation->activity->site, error, .path = path};

        *reported_until = call->end;
        if (call->kind->op == OP_OPEN)
            refuse(failures, key, call->process->owner_rank);
        else
            faults_add(failures->faults, key, call->process->owner_rank, 1);
    }
}

static void add_tallies(void *state, const GArray *tallies)
{
    struct failures *failures = state;

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        const struct kind *kind = tally->kind;

        if (tally->counters.errors && (kind_transfers(kind) || kind->op == OP_CLOSE) &&
            (!tally->parent || tally->parent->layer == LAYER_USER) &&
            files_find(failures->inquiry->activities->files, tally->path))
            faults_add(failures->faults, (struct fault){kind, tally->site, .path = tally->path},
                       tally->process->owner_rank, tally->counters.errors);
    }
}

static void describe(const struct run *run, const struct fault *fault, struct finding *finding)
{
    const struct name *error = fault->detail;
    const char *cure = "";

    (void)run;
    for (size_t i = 0; error && i < G_N_ELEMENTS(cures); i++)
        if (among(error, cures[i].errors))
            cure = cures[i].advice;
    finding->message =
        g_strdup_printf("%s failed %s%s%s.", fault->kind->name,
                        fault->count == 1 ? "once" : phrase_count(fault->count, "time").text,
                        error ? " with " : "", error ? error->text : "");
    finding->advice = g_strconcat(
        cure, *cure ? " " : "", "Check this call's result: data may be missing",
        fault->kind->layer == LAYER_MPI_IO ? ", and MPI-IO errors do not stop a job by default."
                                           : ".",
        NULL);
}

static void add_refusal(void *path, void *value, void *faults)
{
    const struct refusal *refusal = value;

    (void)path;
    for (guint i = 0; i < refusal->ranks->len; i++)
        faults_add(faults, refusal->key, g_array_index(refusal->ranks, int, i), 1);
}

static void finish(void *state)
{
    struct failures *failures = state;

    g_hash_table_foreach(failures->unopened, add_refusal, failures->faults);
    faults_state(failures->faults, failures->inquiry, "failed-io", describe);
}

static void end(void *state)
{
    struct failures *failures = state;

    faults_free(failures->faults);
    g_hash_table_unref(failures->unopened);
    g_free(failures->reported_until);
    g_free(failures);
}

const struct watcher rule_failed_io = {
    OP_BIT(OP_OPEN) | OP_BIT(OP_CLOSE) | OP_BIT(OP_READ) | OP_BIT(OP_WRITE) | OP_BIT(OP_SYNC) |
        OP_BIT(OP_METADATA) | OP_BIT(OP_VIEW) | OP_BIT(OP_COMPLETE),
    .begin = begin,
    .call = watch,
    .tallies = add_tallies,
    .finish = finish,
    .end = end};
