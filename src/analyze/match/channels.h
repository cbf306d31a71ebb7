/* channels.h - the queues in which sends and receives wait for each other.
 *
 * MPI gives messages with the same envelope to receives in the order in which both were posted. A
 * non-blocking receive with a wildcard shows its envelope only when it completes, so until then it
 * holds back the later receives of its process that it could have overtaken. */
#pragma once
#include "analyze/match/roster.h"
#include "analyze/messages.h"

struct envelope {
    const struct comm *comm; /* NULL for logged messages */
    int64_t tag;
    int world, source, destination;
};

struct end {
    struct message_end calls;
    struct envelope envelope;
    int64_t bytes, request;
    bool sending;
    bool settled;     /* no later call will tell more of it */
    bool freed;       /* the program gave up its request */
    bool cancelling;  /* the program has asked to cancel it */
    bool repeat;      /* a logged receive of a message that was also intercepted */
    struct end *twin; /* the send that shares this receive's request */

    /* The channels' own. */
    uint64_t sequence;
    struct channel *channel; /* while it is queued */
    struct end *partner;     /* once it is paired */
    struct end *previous, *next;
    struct channel *held; /* of a wildcard: the first channel that it holds back */
};

struct listeners {
    message_callback *paired, *matched;
    void *state;
};

struct channels;

/* The listeners are read at each use. */
struct channels *channels_new(const struct run *run, const struct listeners *listeners);
void channels_free(struct channels *channels);

/* An end, of which the caller sets `calls` and `envelope`. The channels take it back some time
 * after it is settled. */
struct end *channels_new_end(struct channels *channels, bool sending);
/* Whether so many ends are open that no more should wait for their completion. */
bool channels_full(const struct channels *channels);

void channels_post(struct channels *channels, struct end *end);
/* Settles a posted end. A receive with wildcards now has the envelope of its message. */
void channels_settle(struct channels *channels, struct end *end, int source, int64_t tag);
/* Takes back a posted end that was cancelled or failed. */
void channels_withdraw(struct channels *channels, struct end *end);

/* Counts an intercepted message for an envelope without a communicator, and uses up that count. */
void channels_credit(struct channels *channels, const struct envelope *envelope);
bool channels_use_credit(struct channels *channels, const struct envelope *envelope);

/* Reports an end that was paired and never settled, and its partner. */
void channels_abandon(struct channels *channels, struct end *end);
/* Pairs what is left, and appends to `open` what stays open. Sets `unmatched` and `backwards`. */
void channels_finish(struct channels *channels, struct message_totals *totals, GArray *open);
