/* expansion.h - the state of one run of the generator.
 *
 * blocks.c walks the templates and collects pieces, with selection.c for the functions of a block,
 * macros.c for values and locals.c for {{vardecl}}. Then wrappers.c nests each function's layers
 * and hands the text to writer.c. */
#pragma once
#include "wrapgen/branches.h"
#include "wrapgen/wrapgen.h"

#define RESULT_NAME "returnVal"

struct piece {
    enum { PIECE_TEXT, PIECE_CALL, PIECE_WRAPPER } kind;
    struct place place;
    const char *text;
    const struct wrapper *wrapper;
};

/* How a wrapper is defined and what it calls. In the names, %s stands for the MPI function. */
struct naming {
    const char *linkage; /* NULL: exported */
    const char *name;
    const char *callee;
};

struct local {
    const char *name;
    const char *declaration;
    struct place place;
};

/* One function's definition. It lasts as long as the expansion. */
struct wrapper {
    const struct function *function;
    struct naming naming;
    struct place place;          /* of the first layer */
    GPtrArray *layers;           /* outermost first; each is a GArray of struct piece */
    GArray *locals;              /* of struct local */
    GArray *path;                /* the #if branches of its last layer */
    struct wrapper *alternative; /* an earlier one, in another branch of an #if */
    bool at_end;    /* it follows all text; otherwise it stands where its last layer does */
    guint position; /* of its last layer in the expansion's pieces */
};

/* Every value is a list of strings, and a single string is a list of one. */
typedef GPtrArray Value;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Value, g_ptr_array_unref)

struct scope {
    const struct scope *outer;
    GHashTable *variables;           /* name to Value */
    const struct function *function; /* NULL outside the blocks over functions */
    struct wrapper *wrapper;         /* NULL outside layers */
    GArray *pieces;                  /* where output goes */
};

struct expansion {
    const struct wrapgen_options *options;
    const struct header *header;
    GStrv limit;
    struct wrapper **wrappers; /* by function index; NULL until one is wrapped */
    GStringChunk *strings;     /* owns the text of pieces, locals and namings */
    GHashTable *warnings;      /* those given already */
    size_t work;

    /* What the templates read so far have set. */
    enum dialect dialect;
    int file_number;
    int counter; /* {{fn_num}} */
    struct naming naming;
    struct branches branches;
    bool skip_missing;
};

/* Counts bytes made or steps taken, and fails once a template has asked for too many. */
bool expansion_spend(struct expansion *expansion, size_t work, struct place place, GError **error);
/* Warns once, however often a loop comes by. */
void expansion_warn(struct expansion *expansion, struct place place, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

Value *value_new(void);
/* Takes the string. */
Value *value_of(char *string);
/* The caller frees it. */
char *value_join(const Value *value, const char *separator);

/* Takes the value. */
void scope_bind(struct scope *scope, const char *name, Value *value);
Value *scope_find(const struct scope *scope, const char *name);
