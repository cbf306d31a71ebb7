/* Fortran callers. The library's bindings convert handles, strings and sentinels, and then many of
 * them call PMPI_X. So PMPI_X is defined here too. It sends the calls that come from a binding to
 * the wrapper, and all others to the library. */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

static struct {
    uintptr_t start, size;
} wrapgen_bindings[16];
static size_t wrapgen_binding_count;

static int wrapgen_note_binding(struct dl_phdr_info *object, size_t size, void *data)
{
    const size_t room = sizeof wrapgen_bindings / sizeof *wrapgen_bindings;
    const char *name = strrchr(object->dlpi_name, '/');

    (void)size;
    (void)data;
    if (!name || strncmp(name, "/libmpi", strlen("/libmpi")) != 0 ||
        !(strstr(name, "fort") || strstr(name, "mpifh") || strstr(name, "usempi")))
        return 0;
    for (int i = 0; i < object->dlpi_phnum && wrapgen_binding_count < room; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            wrapgen_bindings[wrapgen_binding_count].start = object->dlpi_addr + segment->p_vaddr;
            wrapgen_bindings[wrapgen_binding_count++].size = segment->p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void wrapgen_find_bindings(void)
{
    dl_iterate_phdr(wrapgen_note_binding, NULL);
}

__attribute__((unused)) static int wrapgen_in_binding(const void *address)
{
    for (size_t i = 0; i < wrapgen_binding_count; i++) {
        if ((uintptr_t)address - wrapgen_bindings[i].start < wrapgen_bindings[i].size)
            return 1;
    }
    return 0;
}

/* The MPI library's definition of a name, looked up once. */
static void *wrapgen_next(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (!function && !(function = dlsym(RTLD_NEXT, name))) {
        fprintf(stderr, "MPI wrappers: no shared library after this one defines %s\n", name);
        abort();
    }
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    return function;
}

/* Keeps the MPI library linked under --as-needed, although its names are defined here. */
__attribute__((used)) static int (*const wrapgen_anchor)(void) = PMPI_T_finalize;

/* After a tail call from a wrapper, PMPI_X would see the wrapper's caller as its own. */
__attribute__((unused)) static void wrapgen_keep_frame(int *frame)
{
    __asm__ volatile("" : : "r"(frame));
}
#define WRAPGEN_KEEP_FRAME \
    int wrapgen_frame __attribute__((cleanup(wrapgen_keep_frame), unused)) = 0

#define WRAPGEN_NEXT(name) (__extension__(__typeof__(&name)) wrapgen_next(&wrapgen_cache, #name))

#define WRAPGEN_FORTRAN(type, name, formals, arguments)           \
    WRAPGEN_EXPORT __attribute__((noinline)) type P##name formals \
    {                                                             \
        static void *wrapgen_cache;                               \
        if (wrapgen_in_binding(__builtin_return_address(0)))      \
            return name arguments;                                \
        return WRAPGEN_NEXT(P##name) arguments;                   \
    }

/* The bindings of these have no error code to store, so they leave no return address to go by. */
#define WRAPGEN_FORTRAN_CLOCK(name, lower)   \
    WRAPGEN_EXPORT double lower##_(void)     \
    {                                        \
        return name();                       \
    }                                        \
    WRAPGEN_EXPORT double lower##_f08_(void) \
    {                                        \
        return name();                       \
    }
#define WRAPGEN_FORTRAN_PCONTROL                            \
    WRAPGEN_EXPORT void mpi_pcontrol_(const int *level)     \
    {                                                       \
        MPI_Pcontrol(*level);                               \
    }                                                       \
    WRAPGEN_EXPORT void mpi_pcontrol_f08_(const int *level) \
    {                                                       \
        MPI_Pcontrol(*level);                               \
    }

/* A linker takes the wrappers from a library only if the program uses a name that they define. */
#define WRAPGEN_FORTRAN_FORWARD(name)    \
    WRAPGEN_EXPORT void name(int *error) \
    {                                    \
        static void *wrapgen_cache;      \
        WRAPGEN_NEXT(name)(error);       \
    }
WRAPGEN_FORTRAN_FORWARD(mpi_finalize_)
WRAPGEN_FORTRAN_FORWARD(mpi_finalize_f08_)
