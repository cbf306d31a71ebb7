#include "read/datatype.h"

#include <inttypes.h>

enum { LIST_SHOWN = 4, TEXT_SHOWN = 400 };

/* A constructor's parameters: `leading` numbers, `lists` lists, then `trailing` numbers. The length
 * of each list is the argument at `length_at`. */
struct signature {
    int leading, lists, trailing, length_at;
};

static const struct signature signatures[CONSTRUCTOR_COUNT] = {
    [CONSTRUCTOR_CONTIGUOUS] = {1, 0, 0, 0},     [CONSTRUCTOR_VECTOR] = {3, 0, 0, 0},
    [CONSTRUCTOR_HVECTOR] = {3, 0, 0, 0},        [CONSTRUCTOR_INDEXED] = {1, 2, 0, 0},
    [CONSTRUCTOR_HINDEXED] = {1, 2, 0, 0},       [CONSTRUCTOR_INDEXED_BLOCK] = {2, 1, 0, 0},
    [CONSTRUCTOR_HINDEXED_BLOCK] = {2, 1, 0, 0}, [CONSTRUCTOR_STRUCT] = {1, 2, 0, 0},
    [CONSTRUCTOR_SUBARRAY] = {1, 3, 1, 0},       [CONSTRUCTOR_DARRAY] = {3, 4, 1, 2},
    [CONSTRUCTOR_RESIZED] = {2, 0, 0, 0},
};

#define AS_CONSTRUCTOR_NAME(symbol, name) name,
static const char *const constructor_names[] = {CONSTRUCTORS(AS_CONSTRUCTOR_NAME)};

static bool fits_constructor(const struct datatype *type, int64_t id)
{
    const struct signature *signature = &signatures[type->constructor];

    if (type->argument_count < signature->leading)
        return false;
    int64_t length = signature->lists ? type->arguments[signature->length_at] : 0;
    if (length < 0 || length > type->argument_count ||
        type->argument_count !=
            signature->leading + signature->lists * length + signature->trailing)
        return false;
    for (int64_t i = 0; i < type->child_count; i++)
        if (type->children[i] >= id)
            return false;
    if (type->constructor == CONSTRUCTOR_STRUCT)
        return type->child_count == length;
    return type->child_count == (type->constructor != CONSTRUCTOR_NAMED);
}

bool datatype_read(const struct process *process, int64_t id, struct datatype *type)
{
    const struct definition *definition = process_definition(process, id);

    if (!definition || definition->tag != DEF_DATATYPE || definition->count < DATATYPE_HEADER)
        return false;
    const int64_t *numbers = definition->numbers;
    int64_t rest = definition->count - DATATYPE_HEADER, children = numbers[DATATYPE_CHILDREN];
    uint64_t constructor = numbers[DATATYPE_CONSTRUCTOR];
    if (children < 0 || children > rest || numbers[DATATYPE_SIZE] < 0)
        return false;

    *type = (struct datatype){
        .constructor = MIN(constructor, CONSTRUCTOR_UNKNOWN),
        .size = numbers[DATATYPE_SIZE],
        .extent = numbers[DATATYPE_EXTENT],
        .true_lower_bound = numbers[DATATYPE_TRUE_LOWER_BOUND],
        .true_extent = numbers[DATATYPE_TRUE_EXTENT],
        .cut = numbers[DATATYPE_CUT] || constructor >= CONSTRUCTOR_UNKNOWN,
        .arguments = numbers + DATATYPE_HEADER,
        .argument_count = rest - children,
        .children = numbers + definition->count - children,
        .child_count = children,
        .name = definition->bytes,
    };
    return type->cut || fits_constructor(type, id);
}

const struct definition *view_read(const struct process *process, int64_t id)
{
    const struct definition *view = process_definition(process, id);

    return view && view->tag == DEF_VIEW && view->count >= VIEW_NUMBERS ? view : NULL;
}

static void append_list(GString *text, const int64_t *items, int64_t length)
{
    g_string_append_c(text, '[');
    for (int64_t i = 0; i < MIN(length, LIST_SHOWN); i++)
        g_string_append_printf(text, "%s%" PRId64, i ? " " : "", items[i]);
    g_string_append(text, length > LIST_SHOWN ? " ...], " : "], ");
}

static void append_arguments(GString *text, const struct datatype *type)
{
    const struct signature *signature = &signatures[type->constructor];
    const int64_t *next = type->arguments;

    for (int i = 0; i < signature->leading; i++)
        g_string_append_printf(text, "%" PRId64 ", ", *next++);
    for (int i = 0; i < signature->lists; i++, next += type->arguments[signature->length_at])
        append_list(text, next, type->arguments[signature->length_at]);
    if (signature->trailing)
        g_string_append(text, *next == ARRAY_ORDER_C ? "C, " : "Fortran, ");
}

/* Each level adds to the text, so its limit bounds the depth too. */
static void append_type(GString *text, const struct process *process, int64_t id)
{
    struct datatype type;

    if (text->len > TEXT_SHOWN) {
        g_string_append(text, "...");
    } else if (!datatype_read(process, id, &type)) {
        g_string_append_c(text, '?');
    } else if (type.constructor == CONSTRUCTOR_NAMED && *type.name) {
        g_string_append(text, type.name);
    } else if (type.cut || type.constructor == CONSTRUCTOR_NAMED) {
        g_string_append_printf(text, "%s(%s%" PRId64 " bytes)", constructor_names[type.constructor],
                               type.cut ? "cut, " : "", type.size);
    } else {
        g_string_append_printf(text, "%s(", constructor_names[type.constructor]);
        append_arguments(text, &type);
        for (int64_t i = 0; i < MIN(type.child_count, LIST_SHOWN); i++) {
            g_string_append(text, i ? ", " : "");
            append_type(text, process, type.children[i]);
        }
        g_string_append(text, type.child_count > LIST_SHOWN ? ", ...)" : ")");
    }
}

char *datatype_text(const struct process *process, int64_t id)
{
    struct datatype type;

    if (!datatype_read(process, id, &type))
        return NULL;
    GString *text = g_string_new(NULL);
    append_type(text, process, id);
    return g_string_free(text, FALSE);
}

char *view_text(const struct process *process, int64_t id)
{
    const struct definition *view = view_read(process, id);

    if (!view)
        return NULL;
    g_autofree char *etype = datatype_text(process, view->numbers[VIEW_ETYPE]);
    g_autofree char *filetype = datatype_text(process, view->numbers[VIEW_FILETYPE]);
    return g_strdup_printf("disp=%" PRId64 " etype=%s filetype=%s datarep=%s",
                           view->numbers[VIEW_DISPLACEMENT], etype ? etype : "?",
                           filetype ? filetype : "?", view->bytes);
}
