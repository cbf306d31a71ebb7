/* search.c - finds a call's site when one look-up has not. */
#include <errno.h>
#include <string.h>

#include "record/site.h"
#include "record/site/identity.h"
#include "record/site/owners.h"
#include "record/site/script.h"

enum {
    FRAMES_MAX = 96,
    /* A Python signal handler makes its calls within this many frames of the signal's. */
    HANDLER_FRAMES_MAX = 10,
};

/* These keep the other kinds of key apart from return addresses. */
#define KEY_SCRIPT (1ULL << 63)
#define KEY_LAST_RESORT (1ULL << 62)

static COLD void empty(struct site_cache *cache)
{
    memset(cache, 0, sizeof *cache);
    cache->unloads = module_unloads;
}

/* The key's entry, or the free one where it belongs. */
static ALWAYS_INLINE struct site_entry *probe(struct site_cache *cache, uintptr_t key)
{
    unsigned index = site_cache_home(key);

    while (UNLIKELY(cache->entries[index].key != key) && cache->entries[index].key)
        index = (index + 1) % SITE_CACHE_SIZE;
    return &cache->entries[index];
}

/* The result holds until the next entry is added. */
static const struct site_entry *add(struct site_cache *cache, struct site_entry entry)
{
    if (cache->used >= SITE_CACHE_SIZE * 3 / 4)
        empty(cache);
    cache->used++;
    struct site_entry *place = probe(cache, entry.key);
    *place = entry;
    return place;
}

static uint32_t define_site(struct site_cache *cache, const struct loaded_module *module,
                            uintptr_t address)
{
    if (!cache->module || cache->module_start != module->start) {
        cache->module = define_module(module);
        cache->module_start = module->start;
    }
    return sonde_rec_define(DEF_SITE, REC_VALUES(cache->module, address - module->bias), 2, NULL,
                            0);
}

/* Code outside every module, such as that of a JIT compiler, is the user's but has no site. */
static COLD const struct site_entry *learn_address(struct site_cache *cache, uintptr_t key)
{
    uintptr_t address = key & ~KEY_LAST_RESORT;
    struct site_entry entry = {.key = key};
    struct loaded_module module;
    int saved = errno;

    if (loaded_module_at((const void *)(address - 1), &module)) {
        entry.rule = unwind_rule_at(&module, address);
        /* The outermost frame is the C library's, even where it is linked into the program. */
        if (!(key & KEY_LAST_RESORT))
            entry.owner =
                entry.rule.base == UNWIND_OUTERMOST ? OWNER_LIBRARY : owner_of_module(&module);
        if (entry.owner == OWNER_USER)
            entry.site = define_site(cache, &module, address);
    }
    errno = saved;
    return add(cache, entry);
}

static ALWAYS_INLINE const struct site_entry *entry_at(struct site_cache *cache, uintptr_t key)
{
    const struct site_entry *entry = probe(cache, key);

    return LIKELY(entry->key) ? entry : learn_address(cache, key);
}

static COLD const struct site_entry *learn_line(struct site_cache *cache,
                                                const struct script_frame *frame)
{
    struct site_entry entry = {frame->hash | KEY_SCRIPT, .owner = OWNER_LIBRARY};
    char text[SCRIPT_TEXT_MAX];

    script_file(frame, text);
    if (!script_is_library(text)) {
        int64_t file = sonde_rec_text(text);

        script_function(frame, text);
        entry.owner = OWNER_USER;
        entry.site = sonde_rec_define(
            DEF_LINE, REC_VALUES(file, script_line(frame), sonde_rec_text(text)), 3, NULL, 0);
    }
    return add(cache, entry);
}

static bool may_be_in_handler(struct site_cache *cache, struct unwind_state state)
{
    for (int i = 0; i < HANDLER_FRAMES_MAX; i++) {
        const struct unwind_rule *rule = &entry_at(cache, state.pc)->rule;

        if (!unwind_step(&state, rule))
            return rule->base == UNWIND_UNKNOWN;
    }
    return false;
}

static uint32_t site_in_script(struct site_cache *cache)
{
    struct script_frame frame;
    bool found = script_innermost(&frame);

    for (int i = 0; found && i < FRAMES_MAX; i++, found = script_caller(&frame)) {
        const struct site_entry *entry = probe(cache, frame.hash | KEY_SCRIPT);

        if (!entry->key)
            entry = learn_line(cache, &frame);
        if (entry->owner == OWNER_USER)
            return entry->site;
    }
    return 0;
}

/* Starts in its own frame, since only there are all the registers known. */
static __attribute__((noinline)) uint32_t site_up_the_stack(struct site_cache *cache,
                                                            rec_caller caller)
{
    struct unwind_state state = unwind_here();

    for (int i = 0; state.pc && i < FRAMES_MAX; i++) {
        const struct site_entry *entry = entry_at(cache, state.pc);
        bool past_sonde = state.slot >= (uintptr_t)caller;

        if (past_sonde && entry->owner == OWNER_USER)
            return entry->site;
        if (past_sonde && entry->owner == OWNER_PYTHON_BINDING)
            return site_in_script(cache);
        if (past_sonde && entry->owner == OWNER_INTERPRETER)
            return may_be_in_handler(cache, state) ? 0 : site_in_script(cache);
        if (!unwind_step(&state, &entry->rule))
            break;
    }
    return 0;
}

uint32_t site_search(struct site_cache *cache, rec_caller caller)
{
    uintptr_t address = unwind_strip_signature((uintptr_t)*caller);

    if (UNLIKELY(cache->unloads != module_unloads))
        empty(cache);
    if (UNLIKELY(!address))
        return 0;
    const struct site_entry *entry = entry_at(cache, address);
    if (entry->owner == OWNER_USER)
        return entry->site;
    uint32_t site = entry->owner == OWNER_PYTHON_BINDING ? site_in_script(cache)
                                                         : site_up_the_stack(cache, caller);
    /* A library's own threads and destructors have no user's frame. */
    return site ? site : entry_at(cache, address | KEY_LAST_RESORT)->site;
}
