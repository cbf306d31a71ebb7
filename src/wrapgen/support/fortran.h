/* Fortran callers. The library's bindings convert handles, strings and sentinels, and then many of
 * them call PMPI_X. At start, those references are pointed at MPI_X, so that a call takes the same
 * way as one from C. Defining PMPI_X here would fail behind another library that defines it too. */
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct wrapgen_detour {
    const char *name;
    uintptr_t target;
    const struct wrapgen_detour *next;
};
static const struct wrapgen_detour *wrapgen_detours;

#define WRAPGEN_FORTRAN(name)                                              \
    __attribute__((constructor(101))) static void wrapgen_add_##name(void) \
    {                                                                      \
        static struct wrapgen_detour wrapgen_own = {"P" #name, 0, NULL};   \
        wrapgen_own.target = (uintptr_t)name;                              \
        wrapgen_own.next = wrapgen_detours;                                \
        wrapgen_detours = &wrapgen_own;                                    \
    }

struct wrapgen_binding {
    uintptr_t base;
    uintptr_t sealed_start, sealed_end; /* the pages that the loader has made read-only */
    const Elf64_Dyn *dynamic;
};

static uintptr_t wrapgen_page(uintptr_t address)
{
    return address & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
}

static uintptr_t wrapgen_value(const struct wrapgen_binding *binding, int tag)
{
    for (const Elf64_Dyn *entry = binding->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* The loader has added the base, unless the dynamic section is read-only. */
static const void *wrapgen_table(const struct wrapgen_binding *binding, int tag)
{
    uintptr_t address = wrapgen_value(binding, tag);

    return (const void *)(address < binding->base ? address + binding->base : address);
}

static void wrapgen_store(const struct wrapgen_binding *binding, uintptr_t place,
                          const struct wrapgen_detour *detour)
{
    void *page = (void *)wrapgen_page(place);
    int sealed = place >= binding->sealed_start && place < binding->sealed_end;

    if (sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) {
        fprintf(stderr, "MPI wrappers: Fortran's calls of %s are not seen\n", detour->name + 1);
        return;
    }
    *(uintptr_t *)place = detour->target;
    if (sealed)
        mprotect(page, 1, PROT_READ);
}

static void wrapgen_divert(const struct wrapgen_binding *binding, int table_tag, int size_tag)
{
    const Elf64_Rela *references = (const Elf64_Rela *)wrapgen_table(binding, table_tag);
    const Elf64_Sym *symbols = (const Elf64_Sym *)wrapgen_table(binding, DT_SYMTAB);
    const char *names = (const char *)wrapgen_table(binding, DT_STRTAB);
    size_t count = wrapgen_value(binding, size_tag) / sizeof *references;

    for (size_t i = 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(references[i].r_info)].st_name;
        const struct wrapgen_detour *detour = name[0] == 'P' ? wrapgen_detours : NULL;

        while (detour && strcmp(detour->name, name) != 0)
            detour = detour->next;
        if (detour)
            wrapgen_store(binding, binding->base + references[i].r_offset, detour);
    }
}

static int wrapgen_visit(struct dl_phdr_info *object, size_t size, void *data)
{
    const char *name = strrchr(object->dlpi_name, '/');
    struct wrapgen_binding binding = {object->dlpi_addr, 0, 0, NULL};

    (void)size;
    (void)data;
    if (!name || strncmp(name, "/libmpi", strlen("/libmpi")) != 0 ||
        !(strstr(name, "fort") || strstr(name, "mpifh") || strstr(name, "usempi")))
        return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = binding.base + segment->p_vaddr;

        if (segment->p_type == PT_DYNAMIC) {
            binding.dynamic = (const Elf64_Dyn *)start;
        } else if (segment->p_type == PT_GNU_RELRO) {
            binding.sealed_start = wrapgen_page(start);
            binding.sealed_end = wrapgen_page(start + segment->p_memsz);
        }
    }
    wrapgen_divert(&binding, DT_JMPREL, DT_PLTRELSZ);
    wrapgen_divert(&binding, DT_RELA, DT_RELASZ);
    return 0;
}

__attribute__((constructor(102))) static void wrapgen_divert_bindings(void)
{
    dl_iterate_phdr(wrapgen_visit, NULL);
}

/* A linker takes the wrappers from a library only if the program uses a name that they define. */
#define WRAPGEN_FORTRAN_FORWARD(name)                                    \
    WRAPGEN_EXPORT void name(int *error)                                 \
    {                                                                    \
        (__extension__(void (*)(int *)) dlsym(RTLD_NEXT, #name))(error); \
    }
WRAPGEN_FORTRAN_FORWARD(mpi_finalize_)
WRAPGEN_FORTRAN_FORWARD(mpi_finalize_f08_)
