/* Compares Sonde's unwind rules with libdw's, at seeded addresses all over the named libraries. */
#include <assert.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "record/site/unwind.h"

#if defined(__aarch64__)
enum { FP = 29, SP = 31 };
#else
enum { FP = 6, SP = 7 };
#endif

/* Whether the register is saved at a plain offset from the frame's top. */
static bool saved_at(Dwarf_Frame *frame, int number, int32_t *offset)
{
    Dwarf_Op room[3], *ops;
    size_t count;

    assert(dwarf_frame_register(frame, number, room, &ops, &count) == 0);
    *offset = count == 2 ? (int32_t)ops[1].number : 0;
    return count == 0 ||
           (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst);
}

static struct unwind_rule expected_rule(Dwarf_CFI *cfi, uintptr_t address)
{
    struct unwind_rule rule = {0};
    Dwarf_Frame *frame;
    Dwarf_Op *top;
    size_t count;
    bool is_signal;

    if (dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return rule;
    int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (!is_signal && dwarf_frame_cfa(frame, &top, &count) == 0 && count == 1 &&
        top->atom == DW_OP_bregx && (top->number == SP || top->number == FP) &&
        saved_at(frame, link, &rule.return_address) && rule.return_address &&
        saved_at(frame, FP, &rule.frame_pointer)) {
        rule.base = top->number == SP ? UNWIND_FROM_SP : UNWIND_FROM_FP;
        rule.size = (int32_t)top->number2;
    }
    free(frame);
    return rule;
}

/* Returns how many of the addresses had a rule. */
static int compare(const char *library)
{
    struct loaded_module module;
    struct link_map *map;
    int usable = 0;

    assert(dlinfo(dlopen(library, RTLD_LAZY), RTLD_DI_LINKMAP, &map) == 0);
    assert(loaded_module_at(map->l_ld, &module));
    Dwarf_CFI *cfi =
        dwarf_getcfi_elf(elf_begin(open(module.path, O_RDONLY), ELF_C_READ_MMAP, NULL));
    for (int i = 0; i < 50000; i++) {
        uintptr_t offset = random() % (module.end - module.start);
        struct unwind_rule ours = unwind_rule_at(&module, module.bias + offset + 1);
        struct unwind_rule theirs = expected_rule(cfi, offset);

        assert((ours.base >= UNWIND_FROM_SP) == (theirs.base >= UNWIND_FROM_SP));
        if (theirs.base < UNWIND_FROM_SP)
            continue;
        assert(ours.base == theirs.base && ours.size == theirs.size);
        assert(ours.return_address == theirs.return_address);
        assert(ours.frame_pointer == theirs.frame_pointer);
        usable++;
    }
    return usable;
}

int main(int argc, char **argv)
{
    elf_version(EV_CURRENT);
    srandom(1);
    for (int i = 1; i < argc; i++)
        printf("%d\n", compare(argv[i]));
    return 0;
}
