#include "wrapgen/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SOURCE_MIB = 16 };

bool fail_at(GError **error, struct place place, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%d: %s", place.file, place.line, cause);
}

char *source_normalize(const char *name, const char *bytes, size_t size, GError **error)
{
    g_autoptr(GString) text = g_string_sized_new(size + 1);
    struct place place = {name, 1};
    size_t start = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;

    for (size_t i = start; i < size; i++) {
        char c = bytes[i] == '\r' ? '\n' : bytes[i];

        if (bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n')
            continue;
        if (c == '\0') {
            fail_at(error, place, "this is not text: it holds a NUL byte (save UTF-16 as UTF-8)");
            return NULL;
        }
        place.line += c == '\n';
        g_string_append_c(text, c);
    }
    if (text->len && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    return g_string_free(g_steal_pointer(&text), false);
}

char *source_read(const char *path, GError **error)
{
    const size_t limit = (size_t)MAX_SOURCE_MIB << 20;
    FILE *file = fopen(path, "rb");

    if (!file) {
        fail(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autofree char *bytes = g_malloc(limit + 1);
    size_t size = fread(bytes, 1, limit + 1, file);
    int cause = ferror(file) ? errno : 0;

    fclose(file);
    if (cause)
        fail(error, "cannot read %s: %s", path, g_strerror(cause));
    else if (size > limit)
        fail(error, "%s is larger than the limit of %d MiB", path, MAX_SOURCE_MIB);
    else
        return source_normalize(path, bytes, size, error);
    return NULL;
}

GStrv source_words(const char *text)
{
    g_autofree char *copy = g_strdup(text);

    return g_regex_split_simple("\\s+", g_strstrip(copy), G_REGEX_RAW, 0);
}

static const char *step_in_code(const char *at, enum c_context *context)
{
    if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
        *context = at[1] == '/' ? C_LINE_COMMENT : C_BLOCK_COMMENT;
        return at + 2;
    }
    if (*at == '"')
        *context = C_STRING;
    else if (*at == '\'')
        *context = C_CHARACTER;
    return at + 1;
}

const char *c_step(const char *at, enum c_context *context)
{
    if (*context == C_CODE)
        return step_in_code(at, context);
    if (*context == C_BLOCK_COMMENT) {
        if (at[0] != '*' || at[1] != '/')
            return at + 1;
        *context = C_CODE;
        return at + 2;
    }
    if (at[0] == '\\' && at[1] && strchr("\\\"'\n", at[1]))
        return at + 2;
    if (*at == '\n' || (*at == '"' && *context == C_STRING) ||
        (*at == '\'' && *context == C_CHARACTER))
        *context = C_CODE;
    return at + 1;
}
