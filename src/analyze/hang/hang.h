/* hang.h - explains a run that has not finished: where its ranks are, and who waits for whom. */
#pragma once
#include "analyze/collectives.h"
#include "analyze/diagnosis/inquiry.h"

struct hang;

struct hang *hang_new(struct inquiry *inquiry);
void hang_free(struct hang *hang);

void hang_add_call(struct hang *hang, const struct call *call);
void hang_add_collective(struct hang *hang, const struct collective *collective);
/* States any deadlock. `open_ends` is from messages_open_ends. The hang owns the result. */
struct standstill *hang_finish(struct hang *hang, const GArray *open_ends);
