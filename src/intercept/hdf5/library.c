#include "intercept/hdf5/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "intercept/symbols.h"
#include "record/site/modules.h"

/* Sonde does not wrap this function, so looking it up finds HDF5 itself. */
#define MARK "H5open"

/* Which copy the code of one module calls. */
struct binding {
    uintptr_t start, end;
    uint32_t unloads;
    struct hdf5 *hdf5;
};

enum { BINDINGS = 6 };

static struct hdf5 *_Atomic copies;
static REC_THREAD_LOCAL struct binding bindings[BINDINGS];
static REC_THREAD_LOCAL unsigned next_binding;
static REC_THREAD_LOCAL struct hdf5 *last_used;

static void *open_module_at(const void *address)
{
    struct loaded_module module;

    if (!loaded_module_at(address, &module) || !*module.path)
        return NULL;
    return dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
}

static void find_queries(struct hdf5 *hdf5, void *handle)
{
    int (*get_version)(unsigned *, unsigned *, unsigned *) = dlsym(handle, "H5get_libversion");
    unsigned major = 0, minor = 0, release = 0;

    /* Ids had 32 bits before 1.10. */
    hdf5->supported =
        get_version && get_version(&major, &minor, &release) >= 0 && (major > 1 || minor >= 10);
#define FIND(result, name, ...) hdf5->name = dlsym(handle, #name);
#define REQUIRE(result, name, ...) hdf5->supported &= hdf5->name != NULL;
    HDF5_QUERIES(FIND)
    HDF5_OPTIONAL_QUERIES(FIND)
    HDF5_QUERIES(REQUIRE)
    if (!hdf5->supported)
        sonde_rec_warn("HDF5 calls are not recorded", "this needs HDF5 1.10 or later");
}

static struct hdf5 *find_copy(struct hdf5 *list, const void *identity)
{
    while (list && list->identity != identity)
        list = list->next;
    return list;
}

static struct hdf5 *copy_with_mark(void *identity)
{
    struct hdf5 *hdf5 = find_copy(copies, identity);

    if (hdf5 || !identity)
        return hdf5;
    /* The handle stays open, so that the functions are never unloaded under us. */
    void *handle = open_module_at(identity);
    if (!handle || !(hdf5 = calloc(1, sizeof *hdf5)))
        return NULL;
    hdf5->identity = identity;
    /* Another tool may stand between Sonde and the global copy. */
    hdf5->handle = identity == dlsym(RTLD_NEXT, MARK) ? RTLD_NEXT : handle;
    find_queries(hdf5, handle);
    hdf5->next = copies;
    do {
        struct hdf5 *first = find_copy(hdf5->next, identity);

        if (first) {
            free(hdf5);
            return first;
        }
    } while (!atomic_compare_exchange_weak(&copies, &hdf5->next, hdf5));
    return hdf5;
}

/* A library without symbol versions answers to any version. */
static bool has_versions(void *handle)
{
    return !dlvsym(handle, MARK, "SONDE_NO_SUCH_VERSION");
}

/* The loader takes the global copy before the one that a module is linked to, unless symbol
 * versions keep them apart, as they do Debian's serial and parallel builds. */
static void *mark_seen_from(const void *address)
{
    void *global = dlsym(RTLD_NEXT, MARK);
    void *module = open_module_at(address);

    if (!module)
        return global;
    void *own = dlsym(module, MARK);
    bool takes_own = own && (!global || (has_versions(module) && has_versions(RTLD_NEXT)));
    dlclose(module);
    return takes_own ? own : global;
}

static struct hdf5 *bind_module(const void *address)
{
    struct loaded_module module;
    struct hdf5 *hdf5 = copy_with_mark(mark_seen_from(address));

    /* After a tail call the address is in a module that does not use HDF5 itself. */
    if (!hdf5)
        hdf5 = last_used ? last_used : copy_with_mark(sonde_symbol_next(MARK));
    else if (loaded_module_at(address, &module))
        bindings[next_binding++ % BINDINGS] =
            (struct binding){module.start, module.end, module_unloads, hdf5};
    return hdf5;
}

struct hdf5 *hdf5_called_from(const void *address)
{
    for (const struct binding *b = bindings; b < bindings + BINDINGS; b++)
        if ((uintptr_t)address - b->start < b->end - b->start && b->unloads == module_unloads)
            return last_used = b->hdf5;

    int saved = errno;
    sonde_rec_suspend();
    last_used = bind_module(address);
    dlerror();
    sonde_rec_resume();
    errno = saved;
    return last_used;
}

word_function *hdf5_function(struct hdf5 *hdf5, int index, const char *name)
{
    if (!hdf5->wrapped[index])
        hdf5->wrapped[index] = dlsym(hdf5->handle, name);
    return hdf5->wrapped[index];
}
