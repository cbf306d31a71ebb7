#include "record/site/script.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* These are null unless the process starts with CPython in it. */
#define FROM_PYTHON extern __attribute__((weak, visibility("default")))
FROM_PYTHON const char *Py_GetVersion(void);
FROM_PYTHON int Py_IsInitialized(void);
FROM_PYTHON const char *PyGILState_GetThisThreadState(void);
FROM_PYTHON int PyCode_Addr2Line(const char *code, int position);
FROM_PYTHON char PyCode_Type[];

/* Offsets in CPython's structures, which are fixed within a minor version. */
struct layout {
    uint8_t thread_frame;
    int8_t c_frame; /* if not negative, the thread points to a structure that has the frame here */
    uint8_t previous, code, position;
    uint8_t position_unit; /* bytes; 0 if the position is a pointer into `instructions` */
    uint8_t instructions, file, function;
    uint8_t ascii_text, other_text;
};

enum { FIRST_VERSION = 9 };
static const struct layout layouts[] = {
    /* clang-format off */
    /* 3.9  */ {24, -1, 24, 32, 104, 1,   0, 104, 112, 48, 72},
    /* 3.10 */ {24, -1, 24, 32,  96, 2,   0, 104, 112, 48, 72},
    /* 3.11 */ {56,  8, 48, 32,  56, 0, 184, 112, 120, 48, 72},
    /* 3.12 */ {56,  0,  8,  0,  56, 0, 192, 112, 120, 40, 56},
    /* 3.13 */ {72, -1,  8,  0,  56, 0, 200, 112, 120, 40, 56},
    /* 3.14 */ {72, -1,  8,  0,  56, 0, 208, 112, 120, 40, 56},
    /* clang-format on */
};
enum { OBJECT_TYPE = 8, STRING_LENGTH = 16, STRING_STATE = 32, REFERENCE_TAGS = 3 };

struct string {
    const void *characters;
    size_t length;
    int width;
};

static const struct layout unknown_layout;
static const struct layout *_Atomic layout;

static const struct layout *find_layout(void)
{
    if (!Py_GetVersion || !Py_IsInitialized || !PyGILState_GetThisThreadState ||
        !PyCode_Addr2Line || strncmp(Py_GetVersion(), "3.", 2) != 0)
        return &unknown_layout;
    unsigned long index = strtoul(Py_GetVersion() + 2, NULL, 10) - FIRST_VERSION;
    return index < sizeof layouts / sizeof *layouts ? &layouts[index] : &unknown_layout;
}

bool script_interpreter_is_in(const struct loaded_module *module)
{
    return (uintptr_t)Py_IsInitialized - module->start < module->end - module->start;
}

static const char *pointer_at(const char *object, int offset)
{
    return *(const char *const *)(object + offset);
}

static struct string string_at(const char *code, int offset)
{
    const char *object = pointer_at(code, offset);
    uint8_t state = object[STRING_STATE];
    bool compact = state & 0x20, ascii = state & 0x40;

    if (!compact)
        return (struct string){"?", 1, 1};
    return (struct string){object + (ascii ? layout->ascii_text : layout->other_text),
                           *(const size_t *)(object + STRING_LENGTH), (state >> 2) & 7};
}

/* Takes the first frame from `at` outwards that runs code. In a free-threaded build the type is
 * elsewhere in an object, so there none seems to. */
static bool settle(struct script_frame *frame, const char *at)
{
    const struct layout *l = layout;

    for (; at; at = pointer_at(at, l->previous)) {
        const char *code = (const char *)((uintptr_t)pointer_at(at, l->code) & ~REFERENCE_TAGS);

        if (!code || pointer_at(code, OBJECT_TYPE) != PyCode_Type)
            continue;
        int position = l->position_unit ? *(const int *)(at + l->position) * l->position_unit
                                        : pointer_at(at, l->position) - (code + l->instructions);
        struct string file = string_at(code, l->file);
        uint64_t seed = ((uintptr_t)code << 16) + position +
                        (uintptr_t)pointer_at(code, l->function) * XXH_PRIME64_1;

        *frame = (struct script_frame){
            at, code, position,
            XXH3_64bits_withSeed(file.characters, file.length * file.width, seed)};
        return true;
    }
    return false;
}

bool script_innermost(struct script_frame *frame)
{
    if (!layout)
        layout = find_layout();
    /* Python stops being initialised before it frees other threads' states. */
    if (layout == &unknown_layout || !Py_IsInitialized())
        return false;
    const char *thread = PyGILState_GetThisThreadState();
    const char *at = thread ? pointer_at(thread, layout->thread_frame) : NULL;

    return settle(frame, at && layout->c_frame >= 0 ? pointer_at(at, layout->c_frame) : at);
}

bool script_caller(struct script_frame *frame)
{
    return settle(frame, pointer_at(frame->frame, layout->previous));
}

static char *put_utf8(char *at, uint32_t character)
{
    /* Python keeps a file name's undecodable bytes as surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *at++ = (char)character;
        return at;
    }
    int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

    *at++ = (char)((0xff80 >> more) | (character >> (6 * more)));
    while (more--)
        *at++ = (char)(0x80 | ((character >> (6 * more)) & 0x3f));
    return at;
}

static void copy_string(struct string string, char text[SCRIPT_TEXT_MAX])
{
    char *at = text;

    for (size_t i = 0; i < string.length && at < text + SCRIPT_TEXT_MAX - 4; i++)
        at = put_utf8(at, string.width == 1   ? ((const uint8_t *)string.characters)[i]
                          : string.width == 2 ? ((const uint16_t *)string.characters)[i]
                                              : ((const uint32_t *)string.characters)[i]);
    *at = '\0';
}

void script_file(const struct script_frame *frame, char text[SCRIPT_TEXT_MAX])
{
    copy_string(string_at(frame->code, layout->file), text);
}

void script_function(const struct script_frame *frame, char text[SCRIPT_TEXT_MAX])
{
    copy_string(string_at(frame->code, layout->function), text);
}

int script_line(const struct script_frame *frame)
{
    int line = PyCode_Addr2Line(frame->code, frame->position);

    return line > 0 ? line : 0;
}
