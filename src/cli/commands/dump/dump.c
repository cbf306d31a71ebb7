/* dump.c - sonde dump: a run's calls, one to a line. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyze/selected.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/selection.h"
#include "lines.h"

struct arguments {
    struct input input;
    struct selection selection;
    enum format format;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;

    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->input;
        state->child_inputs[1] = &arguments->selection;
    } else if (key != 'f') {
        return ARGP_ERR_UNKNOWN;
    } else if (!g_ascii_strcasecmp(argument, "text")) {
        arguments->format = FORMAT_TEXT;
    } else if (!g_ascii_strcasecmp(argument, "jsonl")) {
        arguments->format = FORMAT_JSONL;
    } else if (!g_ascii_strcasecmp(argument, "csv")) {
        arguments->format = FORMAT_CSV;
    } else {
        argp_error(state, "no format is called '%s'; there are text, jsonl and csv", argument);
    }
    return 0;
}

struct printer {
    struct lines *lines;
    bool any;
};

static bool print_call(void *state, const struct call *call)
{
    struct printer *printer = state;

    printer->any = true;
    return lines_print(printer->lines, call);
}

/* Returns whether any call was selected. */
static bool print_calls(const struct run *run, const struct arguments *arguments)
{
    struct printer printer = {.lines = lines_begin(run, arguments->format)};
    /* A progress line would get between lines that reach the terminal, also through a pipe. */
    bool to_file = !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;

    visit_selected(run, &arguments->selection, BY_START, to_file ? "printing calls" : NULL,
                   print_call, &printer);
    lines_end(printer.lines);
    return printer.any;
}

static int run_dump(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"format", 'f', "FORMAT", 0, "text (the default), jsonl or csv", 0},
        {0},
    };
    static const struct argp_child children[] = {
        {&input_argp, 0, NULL, 0}, {&selection_argp, 0, "Filters, which all must pass:", 1}, {0}};
    static const struct argp argp = {.options = options,
                                     .parser = parse_option,
                                     .doc =
                                         "Print a run's calls, one to a line, in order of start.",
                                     .children = children};
    struct arguments arguments = {.selection = SELECTION_ALL};

    argp_parse(&argp, argc, argv, 0, NULL, &arguments);
    struct run *run = input_open(&arguments.input);
    if (!run) {
        selection_clear(&arguments.selection);
        return EXIT_FAILURE;
    }
    bool any = print_calls(run, &arguments);
    if (run->mode != MODE_TRACE)
        command_warn(
            "calls that were only counted (summary mode) are not listed; see sonde report");
    else if (!any)
        command_warn("no call was selected");
    input_close(run);
    selection_clear(&arguments.selection);
    return EXIT_SUCCESS;
}

const struct command command_dump = {"Print every call, as text, JSON lines or CSV", run_dump};
