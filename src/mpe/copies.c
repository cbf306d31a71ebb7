#include "mpe/copies.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "format/mpe.h"

enum { RECENT_PACKINGS = 16, SMALLEST_PAGE = 4096, KERNEL_SIGNAL_SET = 8 };

struct packed {
    const char *origin;
    size_t size;
    char bytes[PAYLOAD_SIZE];
};

static __thread struct recent {
    size_t count; /* ever packed; the newest is at count - 1, modulo the room */
    struct packed packings[RECENT_PACKINGS];
    uintptr_t last_page[2]; /* that was found writable, and constant */
} recent;

static struct packed *packed_at_age(struct recent *own, size_t age)
{
    return &own->packings[(own->count - 1 - age) % RECENT_PACKINGS];
}

void copies_expect(const char *buffer, size_t old_size, size_t size)
{
    struct recent *own = &recent;
    struct packed *packed = packed_at_age(own, 0);

    if (packed->origin != buffer || packed->size != old_size) {
        own->count++;
        packed = packed_at_age(own, 0);
    }
    packed->origin = buffer;
    packed->size = size;
    memcpy(packed->bytes, buffer, size);
}

static int holds_constant(struct dl_phdr_info *module, size_t size, void *address)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            (uintptr_t)address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    }
    return 0;
}

/* Nothing can have been copied to where string literals lie. */
static bool is_constant(struct recent *own, const char *buffer)
{
    uintptr_t page = (uintptr_t)buffer / SMALLEST_PAGE;

    if (page != own->last_page[false] && page != own->last_page[true])
        own->last_page[dl_iterate_phdr(holds_constant, (void *)buffer)] = page;
    return page == own->last_page[true];
}

/* The kernel reads the set of signals before it rejects the invalid action. */
static bool is_readable(const char *page)
{
    int saved = errno;
    bool readable =
        syscall(SYS_rt_sigprocmask, -1, page, NULL, KERNEL_SIGNAL_SET) && errno == EINVAL;

    errno = saved;
    return readable;
}

static bool starts_with(const char *buffer, const struct packed *packed)
{
    for (size_t i = 0; i < packed->size; i++) {
        bool on_new_page = i > 0 && (uintptr_t)&buffer[i] % SMALLEST_PAGE == 0;

        if ((on_new_page && !is_readable(&buffer[i])) || buffer[i] != packed->bytes[i])
            return false;
    }
    return true;
}

size_t copies_recognise(const char *buffer, size_t limit)
{
    struct recent *own = &recent;

    for (size_t age = 0; age < own->count && age < RECENT_PACKINGS; age++) {
        const struct packed *packed = packed_at_age(own, age);

        if (!packed->size || packed->size > limit || buffer[0] != packed->bytes[0])
            continue;
        if (is_constant(own, buffer))
            return 0;
        if (starts_with(buffer, packed))
            return packed->size;
    }
    return 0;
}
