/* modules.h - which program or library an address belongs to. */
#pragma once
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Its pointers hold until the module is unloaded. */
struct loaded_module {
    uintptr_t start, end, bias;
    const char *path; /* as the loader has it; empty for the program */
    const Elf64_Phdr *segments;
    int segment_count;
};

/* Goes up whenever a library is unloaded, after which its addresses may mean something else. */
extern __attribute__((visibility("hidden"))) _Atomic uint32_t module_unloads;

/* Uses no heap, and from glibc 2.35 no lock. False for an address outside every module. */
bool loaded_module_at(const void *address, struct loaded_module *module);
/* The first segment of a type, or the next one `after` another; NULL if there is none. */
const Elf64_Phdr *loaded_module_segment(const struct loaded_module *module, uint32_t type,
                                        const Elf64_Phdr *after);
