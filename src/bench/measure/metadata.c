/* metadata.c - times one step in the life of an empty file. */
#include "bench/measure/experiments.h"
#include "bench/measure/file.h"

static void nothing(void *state)
{
    (void)state;
}

static void create(void *state)
{
    struct file *file = state;

    file->api->open(file, OPEN_NEW);
}

static void open_existing(void *state)
{
    struct file *file = state;

    file->api->open(file, OPEN_TO_WRITE);
}

/* Closing is collective, so it takes a handle on every rank. */
static void close_if_open(void *state)
{
    struct file *file = state;

    if (team_agree(&file->team))
        file->api->close(file);
}

static void close_now(void *state)
{
    struct file *file = state;

    file->api->close(file);
}

static void close_and_discard(void *state)
{
    close_if_open(state);
    file_discard(state);
}

static void create_and_close(void *state)
{
    create(state);
    close_if_open(state);
}

static void remove_now(void *state)
{
    struct file *file = state;

    file->api->remove(file);
}

bool measure_metadata(const struct measurement *row, const struct team *team,
                      const struct method *method, struct outcome *outcome)
{
    struct file file = file_make(row, method->settings, team);
    const struct experiment experiments[] = {
        [OP_CREATE] = {nothing, create, close_and_discard, &file, 1},
        [OP_OPEN] = {nothing, open_existing, close_if_open, &file, 1},
        [OP_CLOSE] = {open_existing, close_now, nothing, &file, 1},
        [OP_DELETE] = {create_and_close, remove_now, nothing, &file, 1},
    };
    int op = row->choice[AXIS_OP];

    if (op == OP_OPEN || op == OP_CLOSE)
        file_create(&file, 0);
    if (team_agree(team) && repeat(team, method, &experiments[op], outcome))
        file_discard(&file);
    file_release(&file);
    return team_agree(team);
}
