/* roles.h - what each MPE event id means in a process, worked out when the run is opened. */
#pragma once
#include "format/mpe.h"
#include "read/call.h"

/* Ids of texts in the process; 0 for none. */
struct caption {
    int64_t name, color, format;
};

/* An id may end one state and start the next. With neither, it is a mark. */
struct role {
    const struct kind *state_kind, *mark_kind;
    int32_t id;
    bool starts, ends;
    int32_t ended_id;                   /* the start of the state that it ends */
    struct caption started, ended;      /* a mark's is `started` */
    int64_t never_ended, never_started; /* names of the marks that stand for half a state */
};

/* A paired call's values. Those from MPE_FORMAT on are not fields. */
enum {
    MPE_NAME,
    MPE_COLOR,
    MPE_DATA,
    MPE_END_DATA,
    MPE_FORMAT,
    MPE_SHOWN_PAYLOAD,
    MPE_REPLACED_PAYLOAD = MPE_SHOWN_PAYLOAD + 1 + PAYLOAD_WORDS,
};

/* Needs the processes placed in their worlds. Costs nothing if the run has no MPE events. */
void mpe_assign_roles(struct run *run);
/* By the value of an event's NAME. NULL if its definition was lost. */
const struct role *mpe_role(const struct process *process, int64_t name);
