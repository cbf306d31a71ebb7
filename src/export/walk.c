#include "export/walk.h"

#include "util/progress.h"

enum { PROGRESS_STEP = 16384 };

bool walk_calls(const struct run *run, const struct selection *selection,
                void (*entered)(void *state, const struct process *process), call_visitor *visit,
                void *state)
{
    struct selected *selected = selected_new(run, selection);
    bool going = true;
    unsigned seen = 0;

    for (guint i = 0; going && i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];

        if (!selection_has_process(selection, process))
            continue;
        selected_switch(selected, process);
        entered(state, process);
        for (const struct call *call; going && (call = selected_next(selected));) {
            going = visit(state, call);
            if (++seen % PROGRESS_STEP == 0)
                progress_show("exporting calls", (i + cursor_progress(selected_cursor(selected))) /
                                                     run->processes->len);
        }
    }
    selected_close(selected);
    return going;
}

bool any_call_selected(const struct run *run, const struct selection *selection)
{
    struct selected *selected = selected_new(run, selection);
    bool found = false;

    for (guint i = 0; !found && i < run->processes->len; i++) {
        selected_switch(selected, run->processes->pdata[i]);
        found = selected_next(selected) != NULL;
    }
    selected_close(selected);
    return found;
}

struct sieve {
    const struct selection *selection;
    message_callback *visit;
    void *state;
};

static void sift_message(void *state, const struct message *message)
{
    const struct sieve *sieve = state;
    const struct selection *selection = sieve->selection;

    if (selection->layers & LAYER_BIT(message->send.kind->layer) &&
        MIN(message->send.post_end, message->receive.done_end) >= selection->from)
        sieve->visit(sieve->state, message);
}

void walk_messages(const struct run *run, const struct selection *selection,
                   message_callback *visit, void *state)
{
    if (selection->paths || selection->names || !run->ranks ||
        !(selection->layers & (LAYER_BIT(LAYER_MPI) | LAYER_BIT(LAYER_USER))))
        return;
    struct sieve sieve = {selection, visit, state};
    struct messages *messages = messages_new(run, sift_message, &sieve);
    /* Which receive gets which message depends on all that went before. */
    struct cursor *cursor = selection_cursor(run, selection, TIME_BEGINNING);
    unsigned seen = 0;

    for (const struct call *call; (call = cursor_next(cursor));) {
        messages_add(messages, call);
        if (++seen % PROGRESS_STEP == 0)
            progress_show("exporting messages", cursor_progress(cursor));
    }
    cursor_close(cursor);
    messages_finish(messages);
    messages_free(messages);
}

guint row_for_state(GArray *ends, const struct call *state)
{
    guint row = 0;

    while (row < ends->len && g_array_index(ends, int64_t, row) > state->start)
        row++;
    if (row == ends->len)
        g_array_set_size(ends, row + 1);
    g_array_index(ends, int64_t, row) = state->end;
    return row;
}
