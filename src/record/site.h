/* site.h - the place in the user's program that made a call.
 *
 * A call straight from the user's code costs one look-up of its return address. If that address is
 * in a binding or a runtime library, the stack is unwound to the user's frame by rules that are
 * cached in the same table. Nothing here uses the heap. */
#pragma once
#include "record/kernel.h"
#include "record/record.h"
#include "record/site/modules.h"
#include "record/site/unwind.h"

enum code_owner {
    OWNER_USER,
    OWNER_LIBRARY,        /* skipped, to find the code that called it */
    OWNER_INTERPRETER,    /* Python: the site is a line of the script */
    OWNER_PYTHON_BINDING, /* likewise, and it has no signal handlers */
};

struct site_entry {
    uintptr_t key; /* a return address, or a hash of a place in a script; 0 if free */
    uint32_t site; /* only of the user's code */
    uint8_t owner;
    struct unwind_rule rule;
};

enum { SITE_CACHE_BITS = 10, SITE_CACHE_SIZE = 1 << SITE_CACHE_BITS };

/* One thread's. It is valid when zeroed. */
struct site_cache {
    uint32_t unloads; /* module_unloads when it was last emptied */
    uint32_t used;
    uintptr_t module_start; /* of the module that was defined last, which spares a system call */
    uint32_t module;
    struct site_entry entries[SITE_CACHE_SIZE];
};

static ALWAYS_INLINE unsigned site_cache_home(uintptr_t key)
{
    return (key * 0x9e3779b97f4a7c15ULL) >> (64 - SITE_CACHE_BITS);
}

uint32_t site_search(struct site_cache *cache, rec_caller caller);

/* Whether the return address is known to be the user's own, and so to give one site for good. */
static ALWAYS_INLINE bool site_is_direct(const struct site_cache *cache, rec_caller caller)
{
    uintptr_t address = (uintptr_t)*caller;
    const struct site_entry *entry = &cache->entries[site_cache_home(address)];

    return entry->key == address && entry->site && cache->unloads == module_unloads;
}

/* The id of a DEF_SITE or a DEF_LINE, or 0. Keeps errno. */
static ALWAYS_INLINE uint32_t site_of(struct site_cache *cache, rec_caller caller)
{
    return site_is_direct(cache, caller) ? cache->entries[site_cache_home((uintptr_t)*caller)].site
                                         : site_search(cache, caller);
}
