/* frequent-sync: a file is forced to disk again and again. */
#include "analyze/diagnosis/rule.h"

enum { LEAST_SYNCS_EACH = 10, AMPLE_BYTES = 16 << 20 };

static double bytes_per_sync(const struct io_activity *activity)
{
    return (double)activity->family->bytes_written / MAX(1, activity->loads[LOAD_CALLS].count);
}

/* One sync for each rank and file remains, and the bytes must still reach the disk. */
static double saving(const struct inquiry *inquiry, const struct io_activity *activity)
{
    const struct load *loads = activity->loads;

    if (activity->kind->op != OP_SYNC || activity->kind->layer == LAYER_STDIO ||
        loads[LOAD_CALLS].count == 0)
        return 0;
    return activity_time(activity) *
               (1 - (double)loads[LOAD_VISITS].count / loads[LOAD_CALLS].count) -
           time_at_full_speed(inquiry, true, activity->family->bytes_written);
}

static double confirm(const struct subject *subject)
{
    const struct load *loads = subject->sum.loads;

    return loads[LOAD_CALLS].count >= LEAST_SYNCS_EACH * loads[LOAD_VISITS].count &&
           bytes_per_sync(&subject->sum) < AMPLE_BYTES;
}

static void describe(const struct subject *subject, struct finding *finding)
{
    struct load calls = subject->sum.loads[LOAD_CALLS];

    finding->message =
        g_strdup_printf("%s is called %s, once for every %s written, and takes %s each time.",
                        subject->sum.kind->name, phrase_count(calls.count, "time").text,
                        text_bytes(bytes_per_sync(&subject->sum)).text,
                        phrase_time((double)activity_time(&subject->sum) / calls.count).text);
    finding->advice = g_strdup_printf(
        "Call %s only where a restart depends on it: once, when the file is complete.",
        subject->sum.kind->name);
}

const struct io_rule rule_frequent_sync = {"frequent-sync", .saving = saving, .confirm = confirm,
                                           .describe = describe};
