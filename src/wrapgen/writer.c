#include "wrapgen/writer.h"

#include "wrapgen/branches.h"

struct writer writer_new(bool directives)
{
    return (struct writer){.text = g_string_new(""),
                           .directives = directives,
                           .line = g_string_new(""),
                           .believed = {NULL, 1}};
}

static void put_line(struct writer *writer, const char *line)
{
    g_string_append(writer->text, line);
    writer->lines++;
    writer->believed.line++;
}

static void put_directive(struct writer *writer, struct place place)
{
    g_autofree char *file = g_strescape(place.file ? place.file : "<generated>", NULL);

    if (!place.file)
        place.line = writer->lines + 2;
    g_string_append_printf(writer->text, "#line %d \"%s\"\n", place.line, file);
    writer->lines++;
    writer->believed = place;
}

static bool needs_directive(const struct writer *writer)
{
    if (writer->origin.file != writer->believed.file)
        return true;
    return writer->origin.file &&
           writer->origin.line != writer->believed.line + writer->blank_lines;
}

/* Blank lines wait for the next line: a directive makes them needless, and loops leave many. */
static void finish_line(struct writer *writer)
{
    const GString *line = writer->line;
    bool can_interrupt = writer->directives && writer->context == C_CODE && !writer->continued;

    if (can_interrupt && !writer->started) {
        writer->blank_lines++;
    } else {
        if (can_interrupt && needs_directive(writer)) {
            writer->blank_lines = 0;
            put_directive(writer, writer->origin);
        }
        for (; writer->blank_lines; writer->blank_lines--)
            put_line(writer, "\n");
        put_line(writer, line->str);
        for (const char *at = line->str; *at;)
            at = c_step(at, &writer->context);
        /* The compiler ignores the directives in a branch that it skips. */
        enum directive directive = directive_of(line->str);
        if (writer->origin.file && (directive == DIRECTIVE_ELSE || directive == DIRECTIVE_ENDIF))
            writer->believed.file = NULL;
        writer->continued = g_str_has_suffix(line->str, "\\\n");
    }
    g_string_truncate(writer->line, 0);
    writer->started = false;
}

void writer_add(struct writer *writer, struct place place, const char *text)
{
    for (; *text; text++) {
        g_string_append_c(writer->line, *text);
        if (*text == '\n') {
            finish_line(writer);
            place.line++;
        } else if (!writer->started && !g_ascii_isspace(*text)) {
            writer->started = true;
            writer->origin = place;
        }
    }
}

void writer_print(struct writer *writer, struct place place, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    writer_add(writer, place, text);
}

void writer_end_line(struct writer *writer)
{
    if (writer->started)
        writer_add(writer, writer->origin, "\n");
    g_string_truncate(writer->line, 0);
}

char *writer_finish(struct writer *writer)
{
    writer_end_line(writer);
    g_string_free(writer->line, true);
    return g_string_free(writer->text, false);
}
