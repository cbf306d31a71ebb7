/* collectives.h - gathers the members' calls of each collective operation on a communicator, file
 * or window, while the calls stream past.
 *
 * The n-th collective call of each member belongs to the n-th instance, whatever its name: so the
 * kinds within an instance differ if the program is at fault. Layer `internal` and processes in
 * summary mode are left out. */
#pragma once
#include "analyze/pass.h"

struct member {
    const struct process *process;
    const struct kind *kind;
    const struct site *site;
    int64_t start, end;
    /* The call that waited for the operation: this one, or for a non-blocking operation a wait
     * that began before the last member came. Otherwise both equal `end`. */
    int64_t wait_start, wait_end;
    int64_t request; /* of a non-blocking call, until a call completes it; else 0 */
    int root;        /* a world rank; PEER_NULL if the call has none */
    uint32_t thread, lane;
    bool returned;
};

struct collective {
    const struct comm *comm;
    const struct name *path; /* of a file, else NULL */
    int64_t ordinal;         /* from 0 */
    size_t expected;         /* members whose calls were traced */
    size_t count;            /* those who have come; fewer than expected if some never did */
    struct member *members;  /* in order of start */
    bool given_up;           /* to save memory: more members may yet come, unseen */
};

/* The instance is valid during the call. */
typedef void collective_callback(void *state, const struct collective *collective);

struct collectives;

/* `gathered` gets each instance while its last member's call is being observed. One that lacks
 * members comes from collectives_finish, or earlier if too many are open. Instances of one
 * communicator come in order. */
struct collectives *collectives_new(const struct run *run, collective_callback *gathered,
                                    void *state);
void collectives_free(struct collectives *collectives);

struct observer collectives_observer(struct collectives *collectives);
/* The observer's function, for those who drive a cursor themselves. */
void collectives_add(struct collectives *collectives, const struct call *call);
/* Call once, after the last call. */
void collectives_finish(struct collectives *collectives);

/* `rooted` gets an instance with TRAIT_FROM_ROOT as soon as its root has come, as last member. */
void collectives_on_root(struct collectives *collectives, collective_callback *rooted);
