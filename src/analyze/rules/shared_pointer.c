/* shared-pointer: ranks take turns at one file pointer. */
#include "analyze/diagnosis/rule.h"

enum { LEAST_CALLS_EACH = 10 };

static double overhead(const struct io_activity *activity)
{
    const struct load *loads = activity->loads;

    return MIN(loads[LOAD_POINTER].time, activity_time(activity)) - loads[LOAD_READS].time -
           loads[LOAD_WRITES].time;
}

static double saving(const struct inquiry *inquiry, const struct io_activity *activity)
{
    (void)inquiry;
    return overhead(activity);
}

static double confirm(const struct subject *subject)
{
    return subject->workers > 1 && 4 * overhead(&subject->sum) >= activity_time(&subject->sum) &&
           subject->sum.loads[LOAD_POINTER].count >= LEAST_CALLS_EACH * subject->workers;
}

static void describe(const struct subject *subject, struct finding *finding)
{
    finding->message = g_strdup_printf(
        "%s to %s spend %.0f%% of their time taking turns at the shared file pointer.",
        phrase_count(subject->sum.loads[LOAD_POINTER].count, "call").text, subject->sum.kind->name,
        100 * overhead(&subject->sum) / activity_time(&subject->sum));
    finding->advice = g_strdup_printf(
        "Work out each rank's offset, with MPI_Exscan if sizes differ, and use MPI_File_%s_at or "
        "MPI_File_%s_at_all.",
        subject->sum.writes ? "write" : "read", subject->sum.writes ? "write" : "read");
}

const struct io_rule rule_shared_pointer = {"shared-pointer", .settles = true, .saving = saving,
                                            .confirm = confirm, .describe = describe};
