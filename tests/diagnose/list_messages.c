/* list_messages.c - prints the lines of both ends of each matched message, and the totals. */
#include <inttypes.h>
#include <stdio.h>

#include "analyze/messages.h"

static void print(void *state, const struct message *message)
{
    (void)state;
    printf("%" PRId64 " %" PRId64 " %" PRId64 "\n",
           message->send.site ? message->send.site->line : 0,
           message->receive.site ? message->receive.site->line : 0, message->bytes);
}

int main(int argc, char **argv)
{
    struct run *run = argc == 2 ? run_open(argv[1], 0, NULL) : NULL;

    if (!run)
        return 1;
    struct messages *messages = messages_new(run, print, NULL);
    struct observer observer = messages_observer(messages);

    pass_run(run, &observer, 1);
    struct message_totals totals = messages_finish(messages);

    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", totals.count, totals.bytes,
           totals.unmatched, totals.backwards);
    messages_free(messages);
    run_close(run);
    return 0;
}
