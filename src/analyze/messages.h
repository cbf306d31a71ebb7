/* messages.h - pairs the program's sends with its receives, while the calls stream past.
 *
 * Memory grows with the messages in flight, up to a limit beyond which the oldest are given up as
 * unmatched. Layer `internal` is left out. */
#pragma once
#include "analyze/pass.h"

struct message_end {
    const struct process *process;
    const struct kind *kind; /* of the call that posted it */
    const struct site *site; /* likewise; may be NULL */
    /* The call that posted it, and the call that completed it: the same one if that blocks. Where
     * nothing completed it, as with a freed request, the second pair repeats the first. */
    int64_t post_start, post_end;
    int64_t done_start, done_end;
    uint32_t thread, done_thread;
    bool completed; /* a call that returned has reported it done */
    bool blocked;   /* that call was one that waits, not a poll */
};

struct message {
    struct message_end send, receive;
    const struct comm *comm; /* NULL for a logged message */
    int64_t tag;
    int64_t bytes; /* received */
    bool logged;   /* the program reported it (MPE_Log_send), and no interceptor saw it */
};

struct message_totals {
    int64_t count, bytes; /* of messages received, whether or not their send was traced */
    int64_t unmatched;    /* sends that nobody received, and receives that nobody sent */
    int64_t backwards;    /* send.post_start is later than receive.done_end */
};

/* The message is valid during the call. */
typedef void message_callback(void *state, const struct message *message);

struct messages;

/* `matched`, which may be NULL, gets each message once both ends are complete, or else from
 * messages_finish. So messages come roughly, not strictly, in order of time. */
struct messages *messages_new(const struct run *run, message_callback *matched, void *state);
void messages_free(struct messages *messages);

struct observer messages_observer(struct messages *messages);
/* The observer's function, for those who drive a cursor themselves. */
void messages_add(struct messages *messages, const struct call *call);
/* Gets ready for a call that will soon be added. */
void messages_prefetch(struct messages *messages, const struct call *call);
/* Call once, after the last call. Adds what processes in summary mode counted. */
struct message_totals messages_finish(struct messages *messages);

/* `paired` gets each message as soon as its ends are known to belong together. One end may not be
 * complete yet, but any call that waited for the other end to be posted has been seen. */
void messages_on_pairing(struct messages *messages, message_callback *paired);

/* An end that is still without a partner. */
struct open_end {
    const struct process *process;
    const struct comm *comm;
    int64_t request; /* 0 for a blocking call */
    int64_t tag, bytes;
    int peer; /* a world rank, or PEER_ANY */
    uint32_t thread;
    bool sending, synchronous;
};

/* After messages_finish: the struct open_end that no call has completed and that nothing posted
 * on the other side could satisfy. The matcher owns the array. */
const GArray *messages_open_ends(const struct messages *messages);
