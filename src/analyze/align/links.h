/* links.h - what is known of the order of events on different hosts, in bounded memory.
 *
 * Times here are nanoseconds on the hosts' own, uncorrected clocks. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Of the many things that a host sat waiting for, the quickest is taken to arrive within this. */
#define PROMPT_DELIVERY 1e6
/* Far beyond any working clock. */
#define DRIFT_LIMIT 1e-3

/* Moves a host's time t to t + offset + drift * t. */
struct correction {
    double offset, drift;
};

static inline double corrected(struct correction correction, double time)
{
    return time + correction.offset + correction.drift * time;
}

/* An event on one host, and one on another that cannot have come before it. */
struct passage {
    double sent, received;
};

struct link {
    uint32_t from, to; /* hosts */
    /* The lower convex hull of the delays, by time of sending. Corrections are linear, so those
     * that keep these passages in order keep all others in order too. */
    struct passage *passages;
    uint32_t count;
    bool awaited; /* the receiver has sat waiting, so the least delay is a short one */
};

struct links {
    uint32_t host_count;
    GPtrArray **outgoing, **incoming; /* of struct link, by host */
    GHashTable *by_hosts;
};

struct links *links_new(uint32_t host_count);
void links_free(struct links *links);
struct link *links_find(const struct links *links, uint32_t from, uint32_t to);
/* Returns false if there is no room for another link. Some is kept for `urgent` passages. */
bool links_add(struct links *links, uint32_t from, uint32_t to, struct passage passage,
               bool awaited, bool urgent);

/* The least corrected delay, negative if a passage runs backwards. `tightest` may be NULL. */
double link_slack(const struct link *link, struct correction from, struct correction to,
                  struct passage *tightest);
