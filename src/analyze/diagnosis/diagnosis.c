/* Shows the calls to the matchers and the rules, and puts their findings in order. */
#include "analyze/findings.h"

#include "analyze/hang/hang.h"
#include "analyze/rules/rules.h"
#include "read/tally.h"

enum { WATCHER_COUNT = G_N_ELEMENTS(watchers) };

struct diagnosis {
    struct inquiry inquiry;
    struct messages *messages;
    struct collectives *collectives;
    struct waits *waits;
    struct hang *hang; /* NULL if the run finished */
    void *states[WATCHER_COUNT];
    unsigned watching[OP_LIMIT]; /* a bit for each watcher */
};

static void on_pair(void *state, const struct message *message)
{
    struct diagnosis *diagnosis = state;

    waits_add_message(diagnosis->waits, message);
    for (size_t i = 0; i < WATCHER_COUNT; i++)
        if (watchers[i]->message)
            watchers[i]->message(diagnosis->states[i], message);
}

static void on_root(void *state, const struct collective *collective)
{
    struct diagnosis *diagnosis = state;

    waits_add_collective(diagnosis->waits, collective);
}

static void on_gathered(void *state, const struct collective *collective)
{
    struct diagnosis *diagnosis = state;

    if (collective->count >= collective->expected &&
        !(collective->members[0].kind->traits & TRAIT_FROM_ROOT))
        waits_add_collective(diagnosis->waits, collective);
    for (size_t i = 0; i < WATCHER_COUNT; i++)
        if (watchers[i]->collective)
            watchers[i]->collective(diagnosis->states[i], collective);
    if (diagnosis->hang)
        hang_add_collective(diagnosis->hang, collective);
}

static bool any_process_cut_short(const struct run *run)
{
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];

        if (!(process->flags & (PROCESS_EXITED | PROCESS_REPLACED)) ||
            (process->rank >= 0 && !(process->flags & PROCESS_FINALIZED)))
            return true;
    }
    return false;
}

struct diagnosis *diagnosis_new(const struct run *run, const struct baseline *baseline)
{
    struct diagnosis *diagnosis = g_new0(struct diagnosis, 1);
    struct inquiry *inquiry = &diagnosis->inquiry;

    inquiry->run = run;
    inquiry->baseline = baseline;
    inquiry->ledger = ledger_new(run);
    inquiry->roster = roster_new(run);
    inquiry->activities = activities_new(run, inquiry->ledger);
    inquiry->least_saving = MAX(1, MAX(run->duration / 100.0, run->clock_uncertainty));
    inquiry->verdict.findings = g_ptr_array_new_with_free_func(finding_free);
    inquiry->verdict.limits = g_ptr_array_new_with_free_func(g_free);
    diagnosis->messages = messages_new(run, NULL, diagnosis);
    messages_on_pairing(diagnosis->messages, on_pair);
    diagnosis->collectives = collectives_new(run, on_gathered, diagnosis);
    collectives_on_root(diagnosis->collectives, on_root);
    diagnosis->waits = waits_new(inquiry);
    if (!run->complete && any_process_cut_short(run))
        diagnosis->hang = hang_new(inquiry);
    for (size_t i = 0; i < WATCHER_COUNT; i++) {
        diagnosis->states[i] = watchers[i]->begin(inquiry);
        for (unsigned op = 0; op < OP_LIMIT; op++)
            if (watchers[i]->ops & OP_BIT(op))
                diagnosis->watching[op] |= 1U << i;
    }
    return diagnosis;
}

static void observe(void *state, const struct call *call)
{
    struct diagnosis *diagnosis = state;
    const struct kind *kind = call->kind;

    if (diagnosis->hang)
        hang_add_call(diagnosis->hang, call);
    if (kind->layer == LAYER_INTERNAL)
        return;
    const struct operation *operation = activities_add(diagnosis->inquiry.activities, call);

    if (call_is_outermost(call) || kind->op == OP_REGION)
        waits_add_call(diagnosis->waits, call, operation);
    if (kind->layer == LAYER_MPI || kind->layer == LAYER_USER)
        messages_add(diagnosis->messages, call);
    if (kind->traits & TRAIT_COLLECTIVE || call->notes)
        collectives_add(diagnosis->collectives, call);
    for (unsigned bits = (unsigned)kind->op < OP_LIMIT ? diagnosis->watching[kind->op] : 0; bits;
         bits &= bits - 1) {
        int i = __builtin_ctz(bits);

        watchers[i]->call(diagnosis->states[i], call, operation);
    }
}

struct observer diagnosis_observer(struct diagnosis *diagnosis)
{
    return (struct observer){diagnosis, observe};
}

static void prefetch(void *state, const struct call *call)
{
    const struct diagnosis *diagnosis = state;

    __builtin_prefetch(call->process->meanings);
    activities_prefetch(diagnosis->inquiry.activities, call);
    if (!call_is_outermost(call))
        return;
    waits_prefetch(diagnosis->waits, call);
    if (call->kind->layer == LAYER_MPI)
        messages_prefetch(diagnosis->messages, call);
}

struct observer diagnosis_scout(struct diagnosis *diagnosis)
{
    return (struct observer){diagnosis, prefetch};
}

static void add_tallies(struct diagnosis *diagnosis, const struct process *process)
{
    g_autoptr(GArray) tallies = process_tallies(process);

    activities_add_tallies(diagnosis->inquiry.activities, tallies);
    for (size_t i = 0; i < WATCHER_COUNT; i++)
        if (watchers[i]->tallies)
            watchers[i]->tallies(diagnosis->states[i], tallies);
}

static void state_summary_limit(struct inquiry *inquiry)
{
    g_autoptr(GString) kinds = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(io_rules); i++)
        if (io_rules[i]->needs_trace)
            g_string_append_printf(kinds, "%s, ", io_rules[i]->kind);
    inquiry_limit(inquiry,
                  "%s only counted. These findings need a trace (run without --summary): %s%s.",
                  inquiry->run->mode == MODE_SUMMARY ? "Calls were" : "Some calls were", kinds->str,
                  other_kinds_that_need_a_trace);
}

static void state_limits(struct inquiry *inquiry)
{
    const struct run *run = inquiry->run;
    const struct message_totals *messages = &inquiry->verdict.messages;
    unsigned flags = 0;

    for (guint i = 0; i < run->processes->len; i++)
        flags |= ((const struct process *)run->processes->pdata[i])->flags;
    if (run->mode != MODE_TRACE)
        state_summary_limit(inquiry);
    if (run->missing_ranks->len) {
        g_autoptr(GArray) missing = g_array_copy(run->missing_ranks);

        inquiry_limit(inquiry, "There is no trace of %s: waiting for missing ranks is not seen.",
                      phrase_ranks(missing).text);
    }
    if (run->lost_records)
        inquiry_limit(inquiry, "With %s lost, findings may be missed or blame the wrong rank.",
                      phrase_count(run->lost_records, "record").text);
    if (flags & (PROCESS_PAUSED | PROCESS_FILTERED))
        inquiry_limit(inquiry, "Recording was paused or filtered: the calls left out look like "
                               "computing, and faults of ordering are not checked.");
    if (messages->unmatched)
        inquiry_limit(inquiry, "Waiting for %s is not seen.",
                      phrase_count(messages->unmatched, "unmatched message").text);
    if (messages->backwards)
        inquiry_limit(inquiry, "The hosts' clocks disagree for %s, so waits are less exact.",
                      phrase_count(messages->backwards, "message").text);
    if (run->clock_uncertainty > run->duration / 100)
        inquiry_limit(inquiry, "Findings below the clocks' uncertainty of %s are hidden.",
                      phrase_time(run->clock_uncertainty).text);
}

static int by_saving(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;

    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* Medians need not add up, and worlds may have run side by side. */
static void settle_findings(struct inquiry *inquiry)
{
    GPtrArray *findings = inquiry->verdict.findings;
    double total = 0, duration = inquiry->run->duration / 1e9;

    for (guint i = 0; i < findings->len; i++)
        total += ((struct finding *)findings->pdata[i])->seconds;
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];

        ranks_tidy(finding->ranks);
        if (total > duration)
            finding->seconds *= duration / total;
    }
    g_ptr_array_sort(findings, by_saving);
}

const struct verdict *diagnosis_finish(struct diagnosis *diagnosis)
{
    struct inquiry *inquiry = &diagnosis->inquiry;
    const struct run *run = inquiry->run;

    messages_on_pairing(diagnosis->messages, NULL);
    inquiry->verdict.messages = messages_finish(diagnosis->messages);
    collectives_finish(diagnosis->collectives);
    for (guint i = 0; run->mode != MODE_TRACE && i < run->processes->len; i++)
        add_tallies(diagnosis, run->processes->pdata[i]);
    if (diagnosis->hang)
        inquiry->verdict.standstill =
            hang_finish(diagnosis->hang, messages_open_ends(diagnosis->messages));
    judge_delays(inquiry, waits_finish(diagnosis->waits));
    for (size_t i = 0; i < WATCHER_COUNT; i++)
        if (watchers[i]->finish)
            watchers[i]->finish(diagnosis->states[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(io_rules); i++)
        io_rule_apply(inquiry, io_rules[i]);
    settle_findings(inquiry);
    state_limits(inquiry);
    return &inquiry->verdict;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    struct inquiry *inquiry = &diagnosis->inquiry;

    for (size_t i = 0; i < WATCHER_COUNT; i++)
        watchers[i]->end(diagnosis->states[i]);
    g_clear_pointer(&diagnosis->hang, hang_free);
    waits_free(diagnosis->waits);
    collectives_free(diagnosis->collectives);
    messages_free(diagnosis->messages);
    g_ptr_array_unref(inquiry->verdict.findings);
    g_ptr_array_unref(inquiry->verdict.limits);
    activities_free(inquiry->activities);
    roster_free(inquiry->roster);
    ledger_free(inquiry->ledger);
    g_free(diagnosis);
}
