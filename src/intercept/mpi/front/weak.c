#include "intercept/mpi/front/weak.h"

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { ADDRESS_RELOCATION = R_X86_64_GLOB_DAT };
#else
enum { ADDRESS_RELOCATION = R_AARCH64_GLOB_DAT };
#endif

/* Enough for four modules that each refer to all of MPI. */
enum { REFERENCES_MAX = 2048 };

/* The bounds of the front's entry points. */
extern const char mpi_entry_points[], mpi_entry_points_end[];

struct reference {
    uintptr_t *place;
    const char *name;
    bool read_only;
};

struct scan {
    unsigned long long loads_before, loads; /* the loader's count of modules ever added */
    size_t count;
    struct reference references[REFERENCES_MAX];
};

struct module_tables {
    const Elf64_Rela *relocations;
    size_t count, relative_count; /* relative ones come first, and name no symbol */
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t read_only_start, read_only_end;
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static void read_dynamic(struct module_tables *tables, const Elf64_Dyn *entry, uintptr_t base)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_ptr;
        /* The loader adds the base to addresses, unless the section is read-only. */
        const void *address = (const void *)(value < base ? value + base : value);

        if (entry->d_tag == DT_RELA)
            tables->relocations = address;
        else if (entry->d_tag == DT_RELASZ)
            tables->count = value / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_RELACOUNT)
            tables->relative_count = value;
        else if (entry->d_tag == DT_SYMTAB)
            tables->symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = address;
    }
}

static struct module_tables tables_of(const struct dl_phdr_info *module)
{
    struct module_tables tables = {0};

    for (int i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_DYNAMIC) {
            read_dynamic(&tables, (const Elf64_Dyn *)start, module->dlpi_addr);
        } else if (segment->p_type == PT_GNU_RELRO) {
            tables.read_only_start = page_of(start);
            tables.read_only_end = page_of(start + segment->p_memsz);
        }
    }
    return tables;
}

static int scan_module(struct dl_phdr_info *module, size_t size, void *data)
{
    struct scan *scan = data;

    (void)size;
    scan->loads = module->dlpi_adds;
    if (scan->loads == scan->loads_before)
        return 1;

    struct module_tables tables = tables_of(module);
    for (size_t i = tables.relative_count; i < tables.count && scan->count < REFERENCES_MAX; i++) {
        const Elf64_Rela *relocation = &tables.relocations[i];
        uintptr_t address = module->dlpi_addr + relocation->r_offset;
        uintptr_t *place = (uintptr_t *)address;

        if (ELF64_R_TYPE(relocation->r_info) != ADDRESS_RELOCATION ||
            *place < (uintptr_t)mpi_entry_points || *place >= (uintptr_t)mpi_entry_points_end)
            continue;
        const Elf64_Sym *symbol = &tables.symbols[ELF64_R_SYM(relocation->r_info)];
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF)
            scan->references[scan->count++] = (struct reference){
                place, tables.names + symbol->st_name,
                address >= tables.read_only_start && address < tables.read_only_end};
    }
    return 0;
}

static void clear(const struct reference *reference)
{
    void *page = (void *)page_of((uintptr_t)reference->place);

    if (reference->read_only && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0)
        return;
    *reference->place = 0;
    if (reference->read_only)
        mprotect(page, getpagesize(), PROT_READ);
}

void weak_references_clear(bool (*exists)(const char *name))
{
    static struct scan scan;

    scan.loads_before = scan.loads;
    scan.count = 0;
    dl_iterate_phdr(scan_module, &scan);
    /* Symbols may not be looked up during the walk. A look-up also waits for a load in progress. */
    for (size_t i = 0; i < scan.count; i++)
        if (!exists(scan.references[i].name))
            clear(&scan.references[i]);
}
