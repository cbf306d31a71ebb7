/* Makes the records that standard input describes, one to a line:
 *     e KIND A B C D   enter        l A B   leave        i A B   leave as a poll that found nothing
 *     n A              a note       x       leave the call below the innermost, with zeros
 *     k                be killed */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "record/record.h"

enum { KINDS = 700, POLL_KINDS = 2 };

static struct rec_kind kinds[KINDS];
static char names[KINDS][8];
static struct rec_kind note = {"note", LAYER_HDF5, NOTE_DETAIL, TRAIT_NOTE | TRAIT_INSTANT,
                               .enter = {FIELD_LENGTH}};

static void make_kinds(void)
{
    for (int i = 0; i < KINDS; i++) {
        snprintf(names[i], sizeof names[i], "k%d", i);
        kinds[i] =
            (struct rec_kind){names[i],
                              LAYER_HDF5,
                              OP_OTHER,
                              i < POLL_KINDS ? TRAIT_POLL : 0,
                              .enter = {FIELD_LENGTH, FIELD_REQUEST, FIELD_ASKED, FIELD_FLAGS},
                              .leave = {FIELD_BYTES, FIELD_FLAGS}};
    }
}

/* Unrecorded, or it would come between the polls. */
static bool read_line(char *line, int size)
{
    sonde_rec_suspend();
    bool read = fgets(line, size, stdin);
    sonde_rec_resume();
    return read;
}

int main(void)
{
    struct rec_call open[DEPTH_MAX] = {0};
    size_t depth = 0;
    char line[256];

    make_kinds();
    while (read_line(line, sizeof line)) {
        int64_t numbers[5];
        char *at = line + 1;

        for (int i = 0; i < 5; i++)
            numbers[i] = strtoll(at, &at, 10);
        if (*line == 'e')
            open[depth++] = sonde_rec_begin(&kinds[numbers[0]], NULL, numbers + 1);
        else if (*line == 'k' || !depth)
            raise(SIGKILL);
        else if (*line == 'n')
            sonde_rec_note(open[depth - 1], &note, numbers);
        else if (*line == 'i')
            sonde_rec_leave_idle(open[--depth], numbers);
        else
            sonde_rec_leave(open[depth -= *line == 'x' && depth > 1 ? 2 : 1], numbers);
    }
    return 0;
}
