#include "record/site/identity.h"

#include <limits.h>
#include <string.h>

#include "record/kernel.h"
#include "record/record.h"

#define OWN_PROGRAM "/proc/self/exe"

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static const void *find_build_id(const struct loaded_module *module, size_t *size)
{
    for (const Elf64_Phdr *segment = NULL;
         (segment = loaded_module_segment(module, PT_NOTE, segment));) {
        const char *notes = (const char *)(module->bias + segment->p_vaddr);
        size_t unit = segment->p_align == 8 ? 8 : 4;

        for (size_t at = 0; at + sizeof(Elf64_Nhdr) < segment->p_memsz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            size_t content = round_up(at + sizeof *note + note->n_namesz, unit);

            if (note->n_type == NT_GNU_BUILD_ID && strcmp((const char *)(note + 1), "GNU") == 0) {
                *size = note->n_descsz;
                return notes + content;
            }
            at = round_up(content + note->n_descsz, unit);
        }
    }
    return NULL;
}

static char *put_hex(char *at, uintptr_t value)
{
    for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[(value >> shift) & 15];
    return at;
}

/* The kernel's link to the file behind the module's first mapping, which the loader makes of its
 * first segment. Unlike the loader's path, it does not depend on the working folder. */
static void name_mapping(const struct loaded_module *module, char link[64])
{
    const Elf64_Phdr *first = loaded_module_segment(module, PT_LOAD, NULL);
    uintptr_t page = getpagesize(), start = module->bias + first->p_vaddr;
    char *at = put_hex(stpcpy(link, "/proc/self/map_files/"), start / page * page);

    *put_hex(stpcpy(at, "-"), round_up(start + first->p_filesz, page)) = '\0';
}

static bool read_link(const char *link, char path[PATH_MAX])
{
    static const char deleted[] = " (deleted)";
    ssize_t length = kernel_readlink(link, path, PATH_MAX - 1);

    if (length <= 0)
        return false;
    path[length] = '\0';
    if ((size_t)length >= sizeof deleted && !strcmp(path + length - strlen(deleted), deleted))
        path[length - strlen(deleted)] = '\0';
    return true;
}

uint32_t define_module(const struct loaded_module *module)
{
    char link[64], resolved[PATH_MAX];
    const char *path = module->path;
    struct stat status = {0};
    size_t id_size = 0;
    const void *id = find_build_id(module, &id_size);

    if (*path != '/') {
        name_mapping(module, link);
        if (read_link(link, resolved) || (!*path && read_link(OWN_PROGRAM, resolved)))
            path = resolved;
    }
    /* A build id says it all, and asking a parallel file system from every rank is not free. */
    if (!id)
        syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return sonde_rec_define(DEF_MODULE,
                            REC_VALUES(sonde_rec_text(path), status.st_size, status.st_mtime), 3,
                            id, id_size);
}
