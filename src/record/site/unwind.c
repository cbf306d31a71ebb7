/* unwind.c - reads call frame information, as DWARF 5 (6.4) and the LSB (.eh_frame) lay it out.
 * It is mapped by the loader and trusted as the code beside it is. */
#include "record/site/unwind.h"

#include <string.h>

#if defined(__aarch64__)
enum { REGISTER_FP = 29, REGISTER_SP = 31 };
#else
enum { REGISTER_FP = 6, REGISTER_SP = 7 };
#endif

/* DW_CFA_*. The first three hold an operand in their low six bits. */
enum {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0,
    ADVANCE_1 = 2,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    IN_REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEFINE_CFA,
    DEFINE_CFA_REGISTER,
    DEFINE_CFA_OFFSET,
    DEFINE_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SIGNED,
    VALUE_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    ARGUMENTS_SIZE,
};

/* Where a register is saved: an offset from the frame's top, or one of these. */
enum { UNCHANGED = 0, NOWHERE = INT32_MAX, ELSEWHERE = INT32_MIN };

enum { REMEMBERED_MAX = 8 };

struct row {
    int64_t base_register; /* -1 for an expression */
    int32_t size, return_address, frame_pointer;
};

struct machine {
    const uint8_t *at;
    uintptr_t location;
    uint64_t code_factor, return_register;
    int64_t data_factor;
    struct row row, initial, remembered[REMEMBERED_MAX];
    int remembered_count;
};

static uint64_t read_fixed(const uint8_t **at, int size)
{
    uint64_t value = 0; /* both architectures are little-endian */

    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static uint64_t read_unsigned(const uint8_t **at)
{
    uint64_t value = 0;

    for (int shift = 0;; shift += 7) {
        value |= (uint64_t)(**at & 0x7f) << (shift & 63);
        if (!(*(*at)++ & 0x80))
            return value;
    }
}

static int64_t read_signed(const uint8_t **at)
{
    const uint8_t *start = *at;
    uint64_t value = read_unsigned(at);
    int bits = 7 * (*at - start);

    return bits < 64 && ((*at)[-1] & 0x40) ? value | (UINT64_MAX << bits) : value;
}

static void set_saved(struct machine *m, uint64_t number, int32_t where)
{
    if (number == m->return_register)
        m->row.return_address = where;
    else if (number == REGISTER_FP)
        m->row.frame_pointer = where;
}

static void restore_saved(struct machine *m, uint64_t number)
{
    set_saved(m, number,
              number == REGISTER_FP ? m->initial.frame_pointer : m->initial.return_address);
}

static void skip_block(const uint8_t **at)
{
    uint64_t size = read_unsigned(at);

    *at += size;
}

/* The instructions whose first operand is a register that the function saves. */
static bool execute_on_register(struct machine *m, uint8_t code)
{
    uint64_t number = read_unsigned(&m->at);

    switch (code) {
    case OFFSET_EXTENDED:
        set_saved(m, number, (int64_t)read_unsigned(&m->at) * m->data_factor);
        return true;
    case OFFSET_EXTENDED_SIGNED:
        set_saved(m, number, read_signed(&m->at) * m->data_factor);
        return true;
    case RESTORE_EXTENDED:
        restore_saved(m, number);
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        set_saved(m, number, code == UNDEFINED ? NOWHERE : UNCHANGED);
        return true;
    case IN_REGISTER:
        read_unsigned(&m->at);
        set_saved(m, number, ELSEWHERE);
        return true;
    case EXPRESSION:
    case VALUE_EXPRESSION:
        skip_block(&m->at);
        set_saved(m, number, ELSEWHERE);
        return true;
    default:
        return false;
    }
}

/* Returns false for an instruction that compilers do not use. */
static bool execute(struct machine *m)
{
    uint8_t code = *m->at++, operand = code & 0x3f;

    switch (code & 0xc0 ? code & 0xc0 : code) {
    case ADVANCE:
        m->location += operand * m->code_factor;
        return true;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        m->location += read_fixed(&m->at, 1 << (code - ADVANCE_1)) * m->code_factor;
        return true;
    case OFFSET:
        set_saved(m, operand, (int64_t)read_unsigned(&m->at) * m->data_factor);
        return true;
    case RESTORE:
        restore_saved(m, operand);
        return true;
    case REMEMBER_STATE:
        if (m->remembered_count == REMEMBERED_MAX)
            return false;
        m->remembered[m->remembered_count++] = m->row;
        return true;
    case RESTORE_STATE:
        if (m->remembered_count == 0)
            return false;
        m->row = m->remembered[--m->remembered_count];
        return true;
    case DEFINE_CFA:
        m->row.base_register = read_unsigned(&m->at);
        m->row.size = read_unsigned(&m->at);
        return true;
    case DEFINE_CFA_REGISTER:
        m->row.base_register = read_unsigned(&m->at);
        return true;
    case DEFINE_CFA_OFFSET:
        m->row.size = read_unsigned(&m->at);
        return true;
    case DEFINE_CFA_EXPRESSION:
        skip_block(&m->at);
        m->row.base_register = -1;
        return true;
    case ARGUMENTS_SIZE:
        read_unsigned(&m->at);
        return true;
    case NOP:
    case NEGATE_RA_STATE:
        return true;
    default:
        return execute_on_register(m, code);
    }
}

static bool run(struct machine *m, const uint8_t *end, uintptr_t target)
{
    while (m->at < end && m->location <= target)
        if (!execute(m))
            return false;
    return true;
}

/* The size of a pointer in a DW_EH_PE_* encoding; 0 for the variable ones. */
static int pointer_size(uint8_t encoding)
{
    static const uint8_t sizes[8] = {[0] = 8, [2] = 2, [3] = 4, [4] = 8};

    return sizes[encoding & 7];
}

/* Runs the common entry, and returns the size of its functions' addresses, or 0 if it is unusable.
 */
static int run_common_entry(struct machine *m, const uint8_t *at)
{
    uint32_t length = read_fixed(&at, 4);
    const uint8_t *end = at + length;
    const char *augmentation = (const char *)at + 5; /* after the id and the version */
    uint8_t encoding = 0;

    /* "S" marks the frame of a signal, under which the thread may be at any instruction. */
    if (*augmentation != 'z' || strchr(augmentation, 'S'))
        return 0;
    at = (const uint8_t *)augmentation + strlen(augmentation) + 1;
    m->code_factor = read_unsigned(&at);
    m->data_factor = read_signed(&at);
    m->return_register = read_unsigned(&at);
    m->at = at;
    skip_block(&m->at);
    read_unsigned(&at);
    for (const char *letter = augmentation + 1; *letter; letter++) {
        if (*letter == 'R')
            encoding = *at;
        at += *letter == 'P' ? 1 + pointer_size(*at) : *letter == 'R' || *letter == 'L';
    }
    if (!run(m, end, UINTPTR_MAX))
        return 0;
    m->initial = m->row;
    return pointer_size(encoding);
}

/* The last function entry that starts at or before `address`, from the linker's sorted table. */
static const uint8_t *find_entry(const struct loaded_module *module, uintptr_t address,
                                 uintptr_t *start)
{
    /* Version 1, with the encodings that every linker writes. */
    static const uint8_t usual[4] = {1, 0x1b, 0x03, 0x3b};
    const Elf64_Phdr *segment = loaded_module_segment(module, PT_GNU_EH_FRAME, NULL);
    const struct {
        uint8_t format[4];
        int32_t frames;
        uint32_t count;
        struct {
            int32_t start, entry;
        } rows[];
    } *table = segment ? (const void *)(module->bias + segment->p_vaddr) : NULL;

    if (!table || memcmp(table->format, usual, sizeof usual) != 0)
        return NULL;
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if ((uintptr_t)table + table->rows[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    *start = (uintptr_t)table + table->rows[low - 1].start;
    return (const uint8_t *)table + table->rows[low - 1].entry;
}

static struct unwind_rule rule_from(const struct row *row)
{
    bool from_sp = row->base_register == REGISTER_SP, from_fp = row->base_register == REGISTER_FP;

    if (row->return_address == NOWHERE)
        return (struct unwind_rule){.base = UNWIND_OUTERMOST};
    if (!(from_sp || from_fp) || row->return_address == UNCHANGED ||
        row->return_address == ELSEWHERE || row->frame_pointer == ELSEWHERE ||
        row->frame_pointer == NOWHERE)
        return (struct unwind_rule){.base = UNWIND_UNKNOWN};
    return (struct unwind_rule){from_sp ? UNWIND_FROM_SP : UNWIND_FROM_FP, row->size,
                                row->return_address, row->frame_pointer};
}

struct unwind_rule unwind_rule_at(const struct loaded_module *module, uintptr_t address)
{
    const struct unwind_rule unknown = {.base = UNWIND_UNKNOWN};
    uintptr_t target = address - 1; /* inside the call, which may end its function */
    struct machine m = {0};
    uintptr_t start;
    const uint8_t *at = find_entry(module, target, &start);

    if (!at)
        return unknown;
    uint32_t length = read_fixed(&at, 4);
    const uint8_t *body = at;
    int size = length == UINT32_MAX ? 0 : run_common_entry(&m, body - read_fixed(&at, 4));
    if (!size)
        return unknown;
    at += size;
    if (target - start >= read_fixed(&at, size))
        return unknown;
    skip_block(&at);
    m.at = at;
    m.location = start;
    return run(&m, body + length, target) ? rule_from(&m.row) : unknown;
}
