/* busy-polling: a rank does little else than ask whether a message has come. */
#include "analyze/diagnosis/rule.h"
#include "read/tally.h"

enum { LEAST_POLLS = 1000, PAUSE_MAX = SCHEDULING_NOISE };
/* Nanoseconds of each recorded time that went into reading the clock: much, for so short a call. */
enum { CLOCK_READ = 11 };

struct spin {
    const struct kind *kind;
    const struct site *site;
    int64_t count;
    struct account account;
    /* How long it spun for messages that were not yet sent, and the send of the longest case. */
    int64_t awaiting, longest;
    struct message_end awaited;
};

struct poller {
    int64_t first_start, last_end; /* of its latest series of polls in vain */
    struct spin *spin;             /* its latest, with its cell */
    struct cell *cell;
};

struct polling {
    struct inquiry *inquiry;
    struct poller *pollers; /* by process */
    GPtrArray *spins;
};

static void free_spin(void *data)
{
    account_clear(&((struct spin *)data)->account);
    g_free(data);
}

static void *begin(struct inquiry *inquiry)
{
    struct polling *polling = g_new(struct polling, 1);

    *polling = (struct polling){inquiry, g_new0(struct poller, inquiry->run->processes->len),
                                g_ptr_array_new_with_free_func(free_spin)};
    return polling;
}

static struct spin *find_spin(struct polling *polling, const struct kind *kind,
                              const struct site *site)
{
    for (guint i = 0; i < polling->spins->len; i++) {
        struct spin *spin = polling->spins->pdata[i];

        if (spin->kind == kind && spin->site == site)
            return spin;
    }
    struct spin *spin = g_new(struct spin, 1);

    *spin = (struct spin){.kind = kind, .site = site};
    g_ptr_array_add(polling->spins, spin);
    return spin;
}

static void add_polls(struct polling *polling, const struct process *process,
                      const struct kind *kind, const struct site *site, struct load polls)
{
    struct poller *poller = &polling->pollers[process->index];

    if (!poller->spin || poller->spin->kind != kind || poller->spin->site != site) {
        poller->spin = find_spin(polling, kind, site);
        poller->cell =
            account_cell(&poller->spin->account, ledger_actor(polling->inquiry->ledger, process));
    }
    poller->spin->count += polls.count;
    poller->cell->own += MAX(0, polls.time - polls.count * CLOCK_READ);
}

static void watch(void *state, const struct call *call, const struct operation *operation)
{
    struct polling *polling = state;

    if (!poll_failed(call) || operation || !call_is_outermost(call) ||
        call->ending != CALL_RETURNED)
        return;
    struct poller *poller = &polling->pollers[call->process->index];
    /* Polls that differ are not folded, so a single one is measured from the one before. */
    int64_t since = call->count > 1 ? call->start : poller->last_end;

    if (call->start - poller->last_end > PAUSE_MAX || !poller->last_end)
        poller->first_start = call->start;
    poller->last_end = call->end;
    if (polls_spin(call->time, call->end - since))
        add_polls(polling, call->process, call->kind, call->site,
                  (struct load){.count = call->count, .time = call->time});
}

static void add_message(void *state, const struct message *message)
{
    struct polling *polling = state;

    if (polling->spins->len == 0)
        return;
    struct poller *poller = &polling->pollers[message->receive.process->index];
    int64_t spun = MIN(message->send.post_start, poller->last_end) - poller->first_start;

    if (!poller->spin || spun <= 0 || message->receive.done_start - poller->last_end > PAUSE_MAX)
        return;
    poller->first_start += spun;
    poller->spin->awaiting += spun;
    if (spun > poller->spin->longest) {
        poller->spin->longest = spun;
        poller->spin->awaited = message->send;
    }
}

static void add_tallies(void *state, const GArray *tallies)
{
    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        const struct counters *counters = &tally->counters;

        if (tally->kind->traits & TRAIT_POLL && tally->kind->layer == LAYER_MPI &&
            polls_spin(counters->time, counters->last_end - counters->first_start))
            add_polls(state, tally->process, tally->kind, tally->site,
                      (struct load){.count = counters->count, .time = counters->time});
    }
}

static void describe(const struct run *run, const struct spin *spin, bool awaits,
                     struct finding *finding)
{
    const char *blocking = spin->kind->op == OP_PROBE ? "MPI_Probe" : "MPI_Wait or MPI_Waitany";
    const struct message_end *send = &spin->awaited;
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%s found nothing %s, with little work between the calls.",
                    spin->kind->name, phrase_count(spin->count, "time").text);
    if (awaits)
        g_string_append_printf(text, " The longest wait, of %s, was for rank %d to reach %s.",
                               phrase_time(spin->longest).text, send->process->rank,
                               phrase_call(run, send->kind, send->site).text);
    finding->message = g_string_free(text, false);
    finding->advice = g_strdup_printf(
        "Do more work between polls. If there is none to do, block in %s; the time is then saved "
        "only once the other side is ready sooner.",
        blocking);
}

static void judge(struct inquiry *inquiry, const struct spin *spin)
{
    double saving = ledger_wall_time(inquiry->ledger, &spin->account).upper;

    if (spin->count < LEAST_POLLS || saving < inquiry->least_saving)
        return;
    struct finding *finding = inquiry_add(inquiry, "busy-polling", saving);
    g_autoptr(GPtrArray) cells = account_cells(&spin->account);
    int64_t polled = 0;

    for (guint i = 0; i < cells->len; i++) {
        const struct cell *cell = cells->pdata[i];

        polled += cell->own;
        if (4 * cell->own >= saving)
            finding_add_rank(finding, inquiry->ledger->actors[cell->actor].rank);
    }
    finding->site = spin->site;
    describe(inquiry->run, spin, 2 * spin->awaiting > polled, finding);
}

static void finish(void *state)
{
    struct polling *polling = state;

    for (guint i = 0; i < polling->spins->len; i++)
        judge(polling->inquiry, polling->spins->pdata[i]);
}

static void end(void *state)
{
    struct polling *polling = state;

    g_ptr_array_unref(polling->spins);
    g_free(polling->pollers);
    g_free(polling);
}

const struct watcher rule_busy_polling = {OP_BIT(OP_PROBE) | OP_BIT(OP_COMPLETE),
                                          .begin = begin,
                                          .call = watch,
                                          .message = add_message,
                                          .tallies = add_tallies,
                                          .finish = finish,
                                          .end = end};
