/* blocks.c - walks the templates, and collects their text and their layers. */
#include <string.h>

#include "wrapgen/locals.h"
#include "wrapgen/macros.h"
#include "wrapgen/selection.h"
#include "wrapgen/wrappers.h"

static const struct function_block {
    const char *name;
    enum selection selection;
    bool wraps;
} function_blocks[] = {
    {"fn", SELECT_LISTED, true},          {"foreachfn", SELECT_LISTED, false},
    {"fnall", SELECT_ALL_BUT, true},      {"forallfn", SELECT_ALL_BUT, false},
    {"fnrest", SELECT_REST_BUT, true},    {"forrestfn", SELECT_REST_BUT, false},
    {"foreachname", SELECT_UNION, false},
};

static bool expand_nodes(struct expansion *expansion, struct scope *scope, const GPtrArray *nodes,
                         GError **error);

static GHashTable *new_variables(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

static GArray *new_pieces(void)
{
    return g_array_new(false, false, sizeof(struct piece));
}

static bool add_piece(struct expansion *expansion, struct scope *scope, struct piece piece,
                      GError **error)
{
    g_array_append_val(scope->pieces, piece);
    return expansion_spend(expansion, piece.text ? strlen(piece.text) : 0, piece.place, error);
}

static bool copy_text(struct expansion *expansion, struct scope *scope, const struct node *node,
                      GError **error)
{
    return add_piece(expansion, scope, (struct piece){PIECE_TEXT, node->place, node->text, NULL},
                     error);
}

static bool expand_value(struct expansion *expansion, struct scope *scope, const struct node *macro,
                         GError **error)
{
    g_autoptr(Value) value =
        macro_evaluate(expansion, scope, macro, macro->in_comment ? NULL : error);

    if (!value)
        return macro->in_comment && copy_text(expansion, scope, macro, error);
    g_autofree char *text = value_join(value, ", ");
    struct piece piece = {PIECE_TEXT, macro->place, g_string_chunk_insert(expansion->strings, text),
                          NULL};

    return add_piece(expansion, scope, piece, error);
}

static bool expand_macro(struct expansion *expansion, struct scope *scope, const struct node *macro,
                         GError **error)
{
    bool calls = !strcmp(macro->name, "callfn");
    bool declares = !strcmp(macro->name, "vardecl");
    /* With no function whose argument it could be, {{0}} is a C initialiser. */
    bool initialiser = !scope->function && g_ascii_isdigit(*macro->name);

    if (initialiser || (macro->in_comment && (calls || declares)))
        return copy_text(expansion, scope, macro, error);
    if (!calls && !declares)
        return expand_value(expansion, scope, macro, error);
    if (!scope->wrapper)
        return fail_at(error, macro->place, "{{%s}} belongs in a wrapper, such as {{fn}} makes",
                       macro->name);
    if (calls && macro->words->len)
        return fail_at(error, macro->place, "{{callfn}} takes no words after it");
    return declares ||
           add_piece(expansion, scope, (struct piece){PIECE_CALL, macro->place, NULL, NULL}, error);
}

/* The wrapper to which a layer at this point of the templates belongs. */
static struct wrapper *wrapper_of(struct expansion *expansion, const struct function *function,
                                  struct place place)
{
    GArray *path = expansion->branches.path;
    struct wrapper *wrapper = expansion->wrappers[function->index];
    enum overlap overlap = wrapper ? branches_overlap(wrapper->path, path) : OVERLAP_NEVER;

    if (overlap == OVERLAP_NEVER) {
        struct wrapper *alternative = wrapper;

        wrapper = expansion->wrappers[function->index] = g_new(struct wrapper, 1);
        *wrapper = (struct wrapper){
            .function = function,
            .naming = expansion->naming,
            .place = place,
            .layers = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
            .locals = g_array_new(false, false, sizeof(struct local)),
            .alternative = alternative};
    } else if (overlap == OVERLAP_PARTLY) {
        expansion_warn(expansion, place,
                       "this layer and that of %s:%d are under different #if conditions, but make "
                       "one wrapper here",
                       wrapper->place.file, wrapper->place.line);
    }
    g_clear_pointer(&wrapper->path, g_array_unref);
    wrapper->path = g_array_copy(path);
    wrapper->at_end =
        path->len == 0 && (wrapper->at_end || expansion->dialect == DIALECT_WRAPPERGEN);
    return wrapper;
}

static void free_wrapper(struct wrapper *wrapper)
{
    while (wrapper) {
        g_autofree struct wrapper *freed = wrapper;

        g_ptr_array_unref(freed->layers);
        g_array_unref(freed->locals);
        g_array_unref(freed->path);
        wrapper = freed->alternative;
    }
}

static bool expand_layer(struct expansion *expansion, struct scope *scope, const struct node *block,
                         GError **error)
{
    struct wrapper *wrapper = wrapper_of(expansion, scope->function, block->place);

    if (!expansion_spend(expansion, sizeof *wrapper + wrapper->path->len * sizeof(gint64),
                         block->place, error))
        return false;
    wrapper->position = scope->pieces->len;
    if (!add_piece(expansion, scope, (struct piece){PIECE_WRAPPER, block->place, NULL, wrapper},
                   error))
        return false;
    scope->wrapper = wrapper;
    scope->pieces = new_pieces();
    g_ptr_array_add(wrapper->layers, scope->pieces);
    if (!locals_declare(expansion, scope, block, error) ||
        !expand_nodes(expansion, scope, block->body, error))
        return false;
    if (expansion->dialect == DIALECT_WRAP_PY || layer_calls(scope->pieces))
        return true;
    expansion_warn(expansion, block->place, "no {{callfn}}, so the call follows the body");
    return add_piece(expansion, scope, (struct piece){PIECE_TEXT, block->place, "\n", NULL},
                     error) &&
           add_piece(expansion, scope, (struct piece){PIECE_CALL, block->place, NULL, NULL}, error);
}

/* One turn of a loop. */
struct turn {
    const char *item;
    guint index;
    const struct function *function; /* NULL keeps the current one */
    bool wraps;
};

static bool expand_turn(struct expansion *expansion, const struct scope *outer,
                        const struct node *block, struct turn turn, GError **error)
{
    const struct node *variable = block->words->pdata[0];
    g_autoptr(GHashTable) variables = new_variables();
    struct scope scope = {outer, variables, turn.function ? turn.function : outer->function,
                          outer->wrapper, outer->pieces};

    scope_bind(&scope, "loop_index", value_of(g_strdup_printf("%u", turn.index)));
    scope_bind(&scope, variable->text, value_of(g_strdup(turn.item)));
    if (!expansion_spend(expansion, sizeof scope + strlen(turn.item), block->place, error))
        return false;
    return turn.wraps ? expand_layer(expansion, &scope, block, error)
                      : expand_nodes(expansion, &scope, block->body, error);
}

static bool expand_functions(struct expansion *expansion, struct scope *scope,
                             const struct node *block, const Value *patterns, GError **error)
{
    const struct function_block *kind = function_blocks;

    while (strcmp(kind->name, block->name) != 0)
        kind++;
    if (kind->wraps && scope->wrapper)
        return fail_at(error, block->place, "{{%s}} cannot stand inside another wrapper",
                       kind->name);
    if (kind->selection == SELECT_LISTED && block->words->len < 2)
        return fail_at(error, block->place, "{{%s}} needs a variable, and then functions",
                       kind->name);
    g_autoptr(GPtrArray) functions =
        select_functions(expansion, kind->selection, patterns, block->place, error);
    /* In a loop within a layer, wrappergen's {{0}} and {{comm}} stay those of the layer. */
    bool name_only = expansion->dialect == DIALECT_WRAPPERGEN && scope->wrapper;

    for (guint i = 0; functions && i < functions->len; i++) {
        const struct function *function = functions->pdata[i];
        struct turn turn = {function->name, i, name_only ? NULL : function, kind->wraps};

        if (!expand_turn(expansion, scope, block, turn, error))
            return false;
    }
    return functions != NULL;
}

static bool expand_loop(struct expansion *expansion, struct scope *scope, const struct node *block,
                        GError **error)
{
    if (block->words->len == 0)
        return fail_at(error, block->place, "{{%s}} needs a variable's name", block->name);
    const struct node *variable = block->words->pdata[0];

    if (variable->kind != NODE_TEXT || header_find(expansion->header, variable->text))
        return fail_at(error, block->place, "{{%s}} needs a variable's name before %s", block->name,
                       variable->text);
    g_autoptr(Value) items = macro_words(expansion, scope, block, 1, error);

    if (!items)
        return false;
    if (strcmp(block->name, "foreach") != 0)
        return expand_functions(expansion, scope, block, items, error);
    for (guint i = 0; i < items->len; i++) {
        if (!expand_turn(expansion, scope, block, (struct turn){items->pdata[i], i, NULL, false},
                         error))
            return false;
    }
    return true;
}

/* A branch has no scope of its own, so that its {{def}} lasts past the {{endif}}. */
static bool expand_if(struct expansion *expansion, struct scope *scope, const struct node *block,
                      GError **error)
{
    for (; block; block = block->otherwise) {
        bool holds = !strcmp(block->name, "else");

        if (holds && block->words->len)
            return fail_at(error, block->place, "{{else}} takes no condition, but {{elif}} does");
        if (!holds && !macro_test(expansion, scope, block, &holds, error))
            return false;
        if (holds)
            return expand_nodes(expansion, scope, block->body, error);
    }
    return true;
}

static bool expand_node(struct expansion *expansion, struct scope *scope, const struct node *node,
                        GError **error)
{
    if (node->kind == NODE_TEXT && !scope->wrapper)
        branches_follow(&expansion->branches, node->text);
    if (node->kind == NODE_TEXT)
        return copy_text(expansion, scope, node, error);
    if (node->kind == NODE_MACRO)
        return expand_macro(expansion, scope, node, error);
    if (!strcmp(node->name, "if"))
        return expand_if(expansion, scope, node, error);
    return expand_loop(expansion, scope, node, error);
}

static bool expand_nodes(struct expansion *expansion, struct scope *scope, const GPtrArray *nodes,
                         GError **error)
{
    for (guint i = 0; i < nodes->len; i++) {
        if (!expand_node(expansion, scope, nodes->pdata[i], error))
            return false;
    }
    return true;
}

char *wrapgen_expand(const struct wrapgen_options *options, const struct header *header,
                     const GPtrArray *templates, GStrv limit, GError **error)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) variables = new_variables();
    g_autoptr(GArray) pieces = new_pieces();
    g_autofree struct wrapper **wrappers = g_new0(struct wrapper *, header->functions->len);
    g_autoptr(GArray) path = branches_new_path();
    struct scope top = {.variables = variables, .pieces = pieces};
    struct expansion expansion = {.options = options,
                                  .header = header,
                                  .limit = limit,
                                  .wrappers = wrappers,
                                  .strings = strings,
                                  .warnings = warnings,
                                  .naming = {.name = "%s", .callee = "P%s"},
                                  .branches = {.path = path},
                                  .skip_missing = options->skip_missing};
    bool ok = true;

    for (guint i = 0; ok && i < templates->len; i++) {
        const struct template *template = templates->pdata[i];

        expansion.dialect = template->dialect;
        expansion.file_number = i;
        ok = expand_nodes(&expansion, &top, template->nodes, error);
    }
    char *text = ok ? wrappers_write(&expansion, pieces, error) : NULL;

    for (guint i = 0; i < header->functions->len; i++)
        free_wrapper(wrappers[i]);
    return text;
}
