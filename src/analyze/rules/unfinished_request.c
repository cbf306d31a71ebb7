/* unfinished-request: a process ends in order, but has neither completed nor freed a request. */
#include "analyze/diagnosis/faults.h"
#include "analyze/diagnosis/rule.h"
#include "analyze/match/requests.h"

enum { TABLED_MAX = 1 << 19 };

struct request {
    void *key; /* NULL if the slot is free */
    const struct kind *kind;
    const struct site *site;
    const struct name *path;
};

struct holder {
    struct request near[NEAR_REQUESTS];
    GHashTable *older;
};

struct requests {
    struct inquiry *inquiry;
    struct holder **holders; /* by process */
    size_t tabled;
};

static void *begin(struct inquiry *inquiry)
{
    struct requests *requests = g_new(struct requests, 1);

    *requests =
        (struct requests){inquiry, g_new0(struct holder *, inquiry->run->processes->len), 0};
    return requests;
}

static void open_request(struct requests *requests, const struct call *call, enum layer layer,
                         int64_t id)
{
    struct holder **holder = &requests->holders[call->process->index];

    if (!*holder)
        *holder = g_new0(struct holder, 1);
    struct request *slot = &(*holder)->near[(uint64_t)id % NEAR_REQUESTS];

    if (slot->key && requests->tabled < TABLED_MAX) {
        if (!(*holder)->older)
            (*holder)->older = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        requests->tabled +=
            g_hash_table_insert((*holder)->older, slot->key, g_memdup2(slot, sizeof *slot));
    }
    *slot = (struct request){request_key(layer, id), call->kind, call->site,
                             call_name(call, FIELD_PATH)};
}

static void close_request(struct requests *requests, const struct call *call, enum layer layer,
                          int64_t id)
{
    struct holder *holder = requests->holders[call->process->index];
    struct request *slot = holder ? &holder->near[(uint64_t)id % NEAR_REQUESTS] : NULL;
    void *key = request_key(layer, id);

    if (slot && slot->key == key)
        slot->key = NULL;
    else if (holder && holder->older)
        requests->tabled -= g_hash_table_remove(holder->older, key);
}

static void watch(void *state, const struct call *call, const struct operation *operation)
{
    const struct kind *kind = call->kind;
    (void)operation;
    if (!call->notes && !call_has(call, FIELD_REQUEST))
        return;
    int64_t id = call_value(call, FIELD_REQUEST, 0);
    /* A library's own requests are its own business. */
    if (id && kind->traits & TRAIT_NONBLOCKING && !(kind->traits & TRAIT_PERSISTENT) &&
        call_is_outermost(call) && !call_value(call, FIELD_ERROR, 0))
        open_request(state, call, kind->layer, id);
    else if (id && kind->op == OP_FREE)
        close_request(state, call, kind->layer, id);
    for (const struct call *note = call->notes; note; note = note->notes) {
        id = call_value(note, FIELD_REQUEST, 0);
        if (id && note->kind->op == NOTE_DONE)
            close_request(state, call, note->kind->layer, id);
        else if (id && note->kind->op == NOTE_START && call_is_outermost(call))
            open_request(state, call, kind->layer, id);
    }
}

static void describe(const struct run *run, const struct fault *fault, struct finding *finding)
{
    const struct kind *kind = fault->kind;
    const char *call = kind->layer == LAYER_PNETCDF   ? "ncmpi_wait_all"
                       : kind->layer == LAYER_POSIX   ? "aio_suspend and aio_return"
                       : strstr(kind->name, "_begin") ? "the matching _end call"
                                                      : "MPI_Wait or MPI_Waitall";

    (void)run;
    finding->message = g_strdup_printf("%s of %s %s never completed or freed.",
                                       phrase_count(fault->count, "request").text, kind->name,
                                       fault->count == 1 ? "was" : "were");
    finding->advice =
        g_strdup_printf("Complete each with %s%s; until then its data may not have moved.", call,
                        kind->op == OP_RECV ? ", after MPI_Cancel if no message will come" : "");
}

static void count_request(struct faults *faults, const struct process *process,
                          const struct request *request)
{
    if (request->key)
        faults_add(faults, (struct fault){request->kind, request->site, .path = request->path},
                   process->owner_rank, 1);
}

static void count_left(struct faults *faults, const struct process *process,
                       const struct holder *holder)
{
    g_autoptr(GList) older = holder->older ? g_hash_table_get_values(holder->older) : NULL;

    for (GList *item = older; item; item = item->next)
        count_request(faults, process, item->data);
    for (int i = 0; i < NEAR_REQUESTS; i++)
        count_request(faults, process, &holder->near[i]);
}

static void finish(void *state)
{
    struct requests *requests = state;
    const GPtrArray *processes = requests->inquiry->run->processes;
    struct faults *faults = faults_new();

    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = processes->pdata[i];
        const struct holder *holder = requests->holders[process->index];

        if (holder && process_is_whole(process) && process_ended_in_order(process))
            count_left(faults, process, holder);
    }
    faults_state(faults, requests->inquiry, "unfinished-request", describe);
    faults_free(faults);
}

static void end(void *state)
{
    struct requests *requests = state;

    for (guint i = 0; i < requests->inquiry->run->processes->len; i++) {
        if (requests->holders[i])
            g_clear_pointer(&requests->holders[i]->older, g_hash_table_unref);
        g_free(requests->holders[i]);
    }
    g_free(requests->holders);
    g_free(requests);
}

const struct watcher rule_unfinished_request = {UINT64_MAX, .begin = begin, .call = watch,
                                                .finish = finish, .end = end};
