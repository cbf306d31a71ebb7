/* export.c - sonde export: a run in another tool's format. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/input.h"
#include "cli/selection.h"
#include "export/clog2.h"
#include "util/output.h"

enum { OPTION_FORCE = 1000 };

struct arguments {
    struct input input;
    struct selection selection;
    const char *format, *output;
    bool force;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;

    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->input;
        state->child_inputs[1] = &arguments->selection;
    } else if (key == 'f') {
        arguments->format = argument;
    } else if (key == 'o') {
        arguments->output = argument;
    } else if (key == OPTION_FORCE) {
        arguments->force = true;
    } else if (key != ARGP_KEY_END) {
        return ARGP_ERR_UNKNOWN;
    } else if (!arguments->output || g_strcmp0(arguments->format, "clog2")) {
        argp_error(state, "--format clog2 and -o FILE are needed");
    }
    return 0;
}

static int run_export(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"format", 'f', "FORMAT", 0, "clog2", 0},
        {"output", 'o', "FILE", 0, "The file to write", 0},
        {"force", OPTION_FORCE, 0, 0, "Replace FILE if it exists", 0},
        {0}};
    static const struct argp_child children[] = {
        {&input_argp, 0, NULL, 0}, {&selection_argp, 0, "Filters, which all must pass:", 1}, {0}};
    static const struct argp argp = {.options = options,
                                     .parser = parse_option,
                                     .doc = "Write a run in another tool's format.",
                                     .children = children};
    struct arguments arguments = {.selection = SELECTION_ALL};
    g_autoptr(GError) error = NULL;

    argp_parse(&argp, argc, argv, 0, NULL, &arguments);
    struct run *run = input_open(&arguments.input);
    if (!run)
        return EXIT_FAILURE;
    const char *path = output_begin(arguments.output, arguments.force, &error);
    if (path && clog2_export(run, &arguments.selection, path, &error))
        output_commit(&error);
    input_close(run);
    selection_clear(&arguments.selection);
    return error ? command_failed(error) : EXIT_SUCCESS;
}

const struct command command_export = {"Write a run in another tool's format", run_export};
