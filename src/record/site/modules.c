#include "record/site/modules.h"

#include <dlfcn.h>
#include <string.h>

#include "record/record.h"

_Atomic uint32_t module_unloads;

static int take_if_containing(struct dl_phdr_info *info, size_t size, void *data)
{
    struct loaded_module *module = data;
    uintptr_t address = module->start, start = UINTPTR_MAX, end = 0;

    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        uintptr_t first = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;

        if (info->dlpi_phdr[i].p_type != PT_LOAD)
            continue;
        start = first < start ? first : start;
        end = first + info->dlpi_phdr[i].p_memsz;
    }
    if (address < start || address >= end)
        return 0;
    *module = (struct loaded_module){
        start, end, info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
    return 1;
}

bool loaded_module_at(const void *address, struct loaded_module *module)
{
    /* dl_iterate_phdr takes a lock, which stays taken in the child if another thread forks. */
#if __GLIBC_PREREQ(2, 35)
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    const Elf64_Ehdr *header = found.dlfo_map_start;

    /* A module with gaps between its segments is found in pieces; only one has the header. */
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        *module = (struct loaded_module){(uintptr_t)header,
                                         (uintptr_t)found.dlfo_map_end,
                                         map->l_addr,
                                         map->l_name,
                                         (void *)((char *)header + header->e_phoff),
                                         header->e_phnum};
        return true;
    }
#endif
    module->start = (uintptr_t)address;
    return dl_iterate_phdr(take_if_containing, module);
}

static int take_unloads(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    (void)data;
    module_unloads = (uint32_t)info->dlpi_subs;
    return 1;
}

REC_EXPORT int dlclose(void *handle)
{
    static int (*_Atomic real)(void *);

    if (!real)
        real = dlsym(RTLD_NEXT, "dlclose");
    int result = real(handle);
    dl_iterate_phdr(take_unloads, NULL);
    return result;
}

const Elf64_Phdr *loaded_module_segment(const struct loaded_module *module, uint32_t type,
                                        const Elf64_Phdr *after)
{
    const Elf64_Phdr *end = module->segments + module->segment_count;

    for (const Elf64_Phdr *segment = after ? after + 1 : module->segments; segment < end; segment++)
        if (segment->p_type == type)
            return segment;
    return NULL;
}
