/* delays.h - late-sender, late-receiver, collective-wait and late-arrival. */
#pragma once
#include "analyze/diagnosis/waits.h"

/* Takes what waits_finish gives. */
void judge_delays(struct inquiry *inquiry, const GPtrArray *delays);
