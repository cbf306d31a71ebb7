#include "wrapgen/header.h"

#include <string.h>

#include "wrapgen/source.h"

/* A run of tokens within one declaration. */
struct tokens {
    char **items;
    guint count;
};

static struct tokens slice(struct tokens all, guint from, guint to)
{
    return (struct tokens){all.items + from, to - from};
}

static bool is(const char *token, const char *wanted)
{
    return strcmp(token, wanted) == 0;
}

static bool is_name(const char *token)
{
    return g_ascii_isalpha(*token) || *token == '_';
}

static bool is_one_of(const char *token, const char *const *choices)
{
    return g_strv_contains(choices, token);
}

static int nesting_change(const char *token)
{
    if (*token == '(' || *token == '[')
        return 1;
    return *token == ')' || *token == ']' ? -1 : 0;
}

/* The index of the bracket that closes the one at `open`, or the count. */
static guint closing(struct tokens tokens, guint open)
{
    int depth = 0;

    for (guint i = open; i < tokens.count; i++) {
        depth += nesting_change(tokens.items[i]);
        if (depth == 0)
            return i;
    }
    return tokens.count;
}

/* Declarations are spelled `void *buf`, and types `void*`. */
static char *spell(struct tokens tokens, bool as_type)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < tokens.count; i++) {
        const char *token = tokens.items[i];
        char last = text->len ? text->str[text->len - 1] : '\0';
        bool apart = c_is_name_character(*token) || (!as_type && (*token == '*' || *token == '('));

        if (last == ',' || (c_is_name_character(last) && apart))
            g_string_append_c(text, ' ');
        g_string_append(text, token);
    }
    return g_string_free(text, false);
}

/* Where a parameter's name stands, or would stand: after its specifiers and its stars. */
static guint name_position(struct tokens tokens)
{
    static const char *const qualifiers[] = {"const",    "volatile", "restrict", "__restrict",
                                             "struct",   "union",    "enum",     "__restrict__",
                                             "register", NULL};
    static const char *const basic_types[] = {"void",  "char",   "short",  "int",      "long",
                                              "float", "double", "signed", "unsigned", NULL};
    bool typed = false;
    guint i = 0;

    for (; i < tokens.count; i++) {
        const char *token = tokens.items[i];
        bool opens_pointer = is(token, "(") && i + 1 < tokens.count && is(tokens.items[i + 1], "*");

        if (is(token, "*") || opens_pointer || is_one_of(token, qualifiers))
            continue;
        if (!is_name(token) || (typed && !is_one_of(token, basic_types)))
            break;
        typed = true;
    }
    return i;
}

static void add_parameter(struct function *function, struct tokens tokens)
{
    if (tokens.count == 0 || (tokens.count == 1 && is(tokens.items[0], "void")))
        return;
    if (is(tokens.items[0], ".")) {
        function->variadic = true;
        return;
    }
    guint at = name_position(tokens);
    bool named = at < tokens.count && is_name(tokens.items[at]);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    struct parameter parameter = {.name =
                                      named ? g_strdup(tokens.items[at])
                                            : g_strdup_printf("arg_%u", function->parameters->len)};

    for (guint i = 0; i < tokens.count; i++) {
        if (!named || i != at)
            g_ptr_array_add(words, tokens.items[i]);
    }
    parameter.type = spell((struct tokens){(char **)words->pdata, words->len}, true);
    g_ptr_array_insert(words, at, parameter.name);
    parameter.declaration = spell((struct tokens){(char **)words->pdata, words->len}, false);
    g_array_append_val(function->parameters, parameter);
}

static void clear_parameter(void *data)
{
    struct parameter *parameter = data;

    g_free(parameter->name);
    g_free(parameter->type);
    g_free(parameter->declaration);
}

static struct function *new_function(struct tokens result, const char *name, struct tokens list)
{
    struct function *function = g_new0(struct function, 1);
    guint start = 0;
    int depth = 0;

    function->name = g_strdup(name);
    function->return_type = spell(result, true);
    function->parameters = g_array_new(false, false, sizeof(struct parameter));
    g_array_set_clear_func(function->parameters, clear_parameter);
    for (guint i = 0; i < list.count; i++) {
        depth += nesting_change(list.items[i]);
        if (depth == 0 && is(list.items[i], ",")) {
            add_parameter(function, slice(list, start, i));
            start = i + 1;
        }
    }
    add_parameter(function, slice(list, start, list.count));
    return function;
}

static void free_function(void *data)
{
    struct function *function = data;

    g_free(function->name);
    g_free(function->return_type);
    g_array_unref(function->parameters);
    g_strfreev(function->old_names);
    g_free(function);
}

struct parser {
    struct header *header;
    bool foreign;
    GHashTable *profiled; /* the names that were declared with a P in front */
};

static bool is_mpi_name(const char *name)
{
    return g_str_has_prefix(name, "MPI_") || g_str_has_prefix(name, "MPIX_");
}

/* Moves the tokens that matter to the front. */
static struct tokens without_attributes(struct tokens tokens)
{
    static const char *const attributes[] = {
        "__attribute__", "__attribute", "__declspec", "__asm__", "__asm", "asm", NULL};
    guint kept = 0;

    for (guint i = 0; i < tokens.count; i++) {
        const char *token = tokens.items[i];

        if (is_one_of(token, attributes))
            i = closing(tokens, i + 1);
        else if (is(token, "[") && i + 1 < tokens.count && is(tokens.items[i + 1], "["))
            i = closing(tokens, i);
        else if (!is(token, "extern") && !is(token, "__extension__") && *token != '"')
            tokens.items[kept++] = tokens.items[i];
    }
    return slice(tokens, 0, kept);
}

static void take_declaration(struct parser *parser, struct tokens tokens)
{
    guint open = 0;

    tokens = without_attributes(tokens);
    for (; open < tokens.count && !is(tokens.items[open], "("); open++) {
        if (is(tokens.items[open], "typedef") || is(tokens.items[open], "static"))
            return;
    }
    if (open < 2 || open == tokens.count || closing(tokens, open) != tokens.count - 1)
        return;
    char *name = tokens.items[open - 1];

    if (*name == 'P' && is_mpi_name(name + 1))
        g_hash_table_add(parser->profiled, name + 1);
    if (!is_mpi_name(name) || header_find(parser->header, name))
        return;
    struct function *function =
        new_function(slice(tokens, 0, open - 1), name, slice(tokens, open + 1, tokens.count - 1));

    function->foreign = parser->foreign;
    g_ptr_array_add(parser->header->functions, function);
    g_hash_table_insert(parser->header->by_name, function->name, function);
}

/* A token is a name or number, a literal, a comment, a directive or one other character. */
static const char *token_end(const char *at)
{
    enum c_context context = C_CODE;

    if (*at == '#')
        return at + strcspn(at, "\n");
    if (c_is_name_character(*at)) {
        while (c_is_name_character(*at))
            at++;
        return at;
    }
    do
        at = c_step(at, &context);
    while (*at && context != C_CODE);
    return at;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct function *const *)a)->name, (*(struct function *const *)b)->name);
}

void header_parse(struct header *header, const char *text, bool foreign)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autoptr(GPtrArray) tokens = g_ptr_array_new();
    g_autoptr(GHashTable) profiled = g_hash_table_new(g_str_hash, g_str_equal);
    struct parser parser = {header, foreign, profiled};

    for (const char *at = text, *end; *at; at = end) {
        end = token_end(at);
        if (*at == ';' && tokens->len)
            take_declaration(&parser, (struct tokens){(char **)tokens->pdata, tokens->len});
        if (strchr(";{}", *at))
            g_ptr_array_set_size(tokens, 0);
        else if (!g_ascii_isspace(*at) && *at != '#' && (*at != '/' || end == at + 1))
            g_ptr_array_add(tokens, g_string_chunk_insert_len(strings, at, end - at));
    }
    g_ptr_array_sort(header->functions, compare_names);
    for (guint i = 0; i < header->functions->len; i++) {
        struct function *function = header->functions->pdata[i];

        function->index = i;
        function->has_pmpi |= !foreign && g_hash_table_contains(profiled, function->name);
    }
}

struct header *header_new(void)
{
    struct header *header = g_new(struct header, 1);

    header->functions = g_ptr_array_new_with_free_func(free_function);
    header->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return header;
}

void header_free(struct header *header)
{
    g_hash_table_unref(header->by_name);
    g_ptr_array_unref(header->functions);
    g_free(header);
}

struct function *header_find(const struct header *header, const char *name)
{
    return g_hash_table_lookup(header->by_name, name);
}

char *function_formals(const struct function *function)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < function->parameters->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               function_parameter(function, i)->declaration);
    if (function->variadic)
        g_string_append(text, ", ...");
    if (text->len == 0)
        g_string_append(text, "void");
    return g_string_free(text, false);
}

char *function_arguments(const struct function *function)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < function->parameters->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", function_parameter(function, i)->name);
    return g_string_free(text, false);
}
