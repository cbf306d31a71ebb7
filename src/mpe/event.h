/* event.h - the path that every logged event takes. */
#pragma once
#include "format/mpe.h"
#include "record/record.h"

/* `payload` may be NULL. */
void event_log(int id, int data, const struct payload *payload, rec_caller caller);
/* Events and messages are dropped while this is set. */
void event_mute(bool muted);
