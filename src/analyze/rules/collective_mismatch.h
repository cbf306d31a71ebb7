/* collective_mismatch.h - what the analysis of hangs shares with the rule. */
#pragma once
#include "analyze/collectives.h"
#include "analyze/diagnosis/inquiry.h"

/* Whether all who came make the same call, with the same root. */
bool members_agree(const struct collective *collective);
/* States the finding for an instance whose members do not. */
void state_mismatch(struct inquiry *inquiry, const struct collective *collective);
