#include "wrapgen/template.h"

#include <string.h>

enum { MAX_DEPTH = 100 };

struct parser {
    const char *at;
    struct place place;
    enum c_context context;
    bool is_c;
    bool macros_in_comments;
    int depth;
};

static void free_node(void *data)
{
    struct node *node = data;

    if (!node)
        return;
    g_free(node->text);
    g_free(node->name);
    g_clear_pointer(&node->words, g_ptr_array_unref);
    g_clear_pointer(&node->body, g_ptr_array_unref);
    free_node(node->otherwise);
    g_free(node);
}

static struct node *new_text(struct place place, const char *start, const char *end)
{
    struct node *node = g_new(struct node, 1);

    *node = (struct node){.kind = NODE_TEXT, .place = place, .text = g_strndup(start, end - start)};
    return node;
}

static void advance(struct parser *parser, const char *to)
{
    for (; parser->at < to; parser->at++)
        parser->place.line += *parser->at == '\n';
}

static const char *after_space(const char *at)
{
    while (g_ascii_isspace(*at))
        at++;
    return at;
}

static const char *after_name(const char *at)
{
    while (c_is_name_character(*at))
        at++;
    return at;
}

static bool opens(const char *at)
{
    return at[0] == '{' && at[1] == '{';
}

static bool closes(const char *at)
{
    return at[0] == '}' && at[1] == '}';
}

/* Tells a macro from the braces of an initialiser such as {{1, 2}, {3, 4}}. */
static bool starts_macro(const char *at)
{
    if (!opens(at))
        return false;
    const char *name = after_space(at + 2);
    const char *end = after_name(name);
    const char *next = after_space(end);

    if (end == name || *next == ',')
        return false;
    if (*next == '}')
        return closes(next) || *after_space(next + 1) != ',';
    return next > end || opens(next);
}

static bool in_comment(const struct parser *parser)
{
    return parser->context == C_LINE_COMMENT || parser->context == C_BLOCK_COMMENT;
}

static bool descend(struct parser *parser, GError **error)
{
    return ++parser->depth <= MAX_DEPTH ||
           fail_at(error, parser->place, "macros nest more than %d deep", MAX_DEPTH);
}

/* Backslashes stay, for the regular expressions, except before the quote itself. */
static struct node *parse_quoted(struct parser *parser, GError **error)
{
    g_autoptr(GString) word = g_string_new("");
    const char quote = *parser->at;
    const char *at = parser->at + 1;

    for (; *at != quote; at++) {
        if (*at == '\0' || *at == '\n') {
            fail_at(error, parser->place, "a word that opens with %c is not closed", quote);
            return NULL;
        }
        if (at[0] == '\\' && at[1] == '\\')
            g_string_append_c(word, *at++);
        else if (at[0] == '\\' && at[1] == quote)
            at++;
        g_string_append_c(word, *at);
    }
    advance(parser, at + 1);
    return new_text(parser->place, word->str, word->str + word->len);
}

static struct node *parse_macro(struct parser *parser, GError **error);

static struct node *parse_word(struct parser *parser, GError **error)
{
    const char *start = parser->at;

    if (opens(start))
        return parse_macro(parser, error);
    if (*start == '"' || *start == '\'')
        return parse_quoted(parser, error);
    while (*parser->at && !g_ascii_isspace(*parser->at) && !opens(parser->at) &&
           !closes(parser->at))
        parser->at++;
    return new_text(parser->place, start, parser->at);
}

static bool parse_words(struct parser *parser, struct node *macro, GError **error)
{
    for (;;) {
        advance(parser, after_space(parser->at));
        if (closes(parser->at))
            return true;
        if (*parser->at == '\0')
            return fail_at(error, macro->place, "{{%s has no closing }}", macro->name);
        struct node *word = parse_word(parser, error);

        if (!word)
            return false;
        g_ptr_array_add(macro->words, word);
    }
}

static struct node *parse_macro(struct parser *parser, GError **error)
{
    const char *start = parser->at;
    const char *name = after_space(start + 2);
    const char *end = after_name(name);
    struct node *macro = g_new(struct node, 1);

    *macro = (struct node){.kind = NODE_MACRO,
                           .place = parser->place,
                           .name = g_strndup(name, end - name),
                           .words = g_ptr_array_new_with_free_func(free_node),
                           .in_comment = in_comment(parser)};
    advance(parser, end);
    if (!descend(parser, error) || !parse_words(parser, macro, error)) {
        free_node(macro);
        return NULL;
    }
    parser->depth--;
    parser->at += 2;
    macro->text = g_strndup(start, parser->at - start);
    return macro;
}

static void parse_text(struct parser *parser, GPtrArray *nodes)
{
    const char *at = parser->at;

    while (*at && !(starts_macro(at) && (parser->macros_in_comments || !in_comment(parser))))
        at = parser->is_c ? c_step(at, &parser->context) : at + 1;
    if (at > parser->at)
        g_ptr_array_add(nodes, new_text(parser->place, parser->at, at));
    advance(parser, at);
}

static bool is_block_name(const char *name)
{
    static const char *const names[] = {"fn",       "fnall",     "fnrest",      "foreachfn",
                                        "forallfn", "forrestfn", "foreachname", "foreach",
                                        "if",       NULL};

    return g_strv_contains(names, name);
}

/* A bare {{fn}} is a variable: templates do call theirs that. */
static bool starts_block(const struct node *macro)
{
    return is_block_name(macro->name) && (macro->words->len || strcmp(macro->name, "fn") != 0);
}

static bool is_branch(const struct node *macro)
{
    return !strcmp(macro->name, "else") || !strcmp(macro->name, "elif");
}

static bool is_end(const struct node *macro)
{
    return g_str_has_prefix(macro->name, "end") && is_block_name(macro->name + strlen("end"));
}

static bool parse_block(struct parser *parser, struct node *block, GError **error);

/* Parses up to the end of the text, or to a macro that ends a block, which goes to `stop`. */
static bool parse_nodes(struct parser *parser, GPtrArray *nodes, struct node **stop, GError **error)
{
    for (parse_text(parser, nodes); *parser->at; parse_text(parser, nodes)) {
        struct node *macro = parse_macro(parser, error);

        if (!macro)
            return false;
        if (is_end(macro) || is_branch(macro)) {
            *stop = macro;
            return true;
        }
        g_ptr_array_add(nodes, macro);
        if (starts_block(macro) && !parse_block(parser, macro, error))
            return false;
    }
    return true;
}

static bool parse_block(struct parser *parser, struct node *block, GError **error)
{
    const char *name = is_branch(block) ? "if" : block->name;
    struct node *stop = NULL;

    block->kind = NODE_BLOCK;
    block->body = g_ptr_array_new_with_free_func(free_node);
    if (!descend(parser, error) || !parse_nodes(parser, block->body, &stop, error))
        return false;
    if (!stop)
        return fail_at(error, block->place, "{{%s}} has no {{end%s}}", block->name, name);
    bool ok = true;

    if (is_branch(stop) && !strcmp(name, "if") && strcmp(block->name, "else") != 0) {
        block->otherwise = stop;
        ok = parse_block(parser, stop, error);
    } else {
        if (!is_end(stop) || strcmp(stop->name + strlen("end"), name) != 0)
            ok = fail_at(error, stop->place, "{{%s}} where the {{%s}} of line %d needs {{end%s}}",
                         stop->name, block->name, block->place.line, name);
        free_node(stop);
    }
    parser->depth--;
    return ok;
}

struct template *template_parse(const char *file, const char *text, enum dialect dialect, bool is_c,
                                GError **error)
{
    struct parser parser = {.at = text,
                            .place = {file, 1},
                            .is_c = is_c,
                            .macros_in_comments = dialect == DIALECT_WRAPPERGEN};
    struct template *template = g_new(struct template, 1);
    struct node *stop = NULL;

    template->dialect = dialect;
    template->nodes = g_ptr_array_new_with_free_func(free_node);
    if (parse_nodes(&parser, template->nodes, &stop, error) && !stop)
        return template;
    if (stop)
        fail_at(error, stop->place, "{{%s}} belongs to no open block", stop->name);
    free_node(stop);
    template_free(template);
    return NULL;
}

void template_free(struct template *template)
{
    g_ptr_array_unref(template->nodes);
    g_free(template);
}

enum dialect template_dialect(const char *text, enum dialect assumed)
{
    static const char wrap_py_only[] =
        "\\{\\{\\s*(ret_val|ret_type|retType|formals|nargs|get_arg|argList|argTypeList|"
        "apply_to_type|applyToType|fn_num|args|(sub|def|list|filter|zip|types)\\s+[^\\s}])|"
        "_EXTERN_C_|WRAP_MPI_CALL_PREFIX";

    if (g_regex_match_simple(wrap_py_only, text, G_REGEX_RAW, 0))
        return DIALECT_WRAP_PY;
    if (g_regex_match_simple("\\{\\{\\s*vardecl\\s", text, G_REGEX_RAW, 0))
        return DIALECT_WRAPPERGEN;
    return assumed;
}
