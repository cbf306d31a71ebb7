#include "mpe/describe.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/mpe.h"
#include "mpe/api.h"
#include "record/record.h"

enum {
    FIRST_STATE_ID = 600,
    STATE_IDS = 5000 - FIRST_STATE_ID,
    FIRST_SINGLE_ID = 5100, /* ROMIO uses 5000 to 5041 without asking */
    FURTHER_STATE_IDS = 1 << 30,
};

struct description {
    struct description *next;
    int64_t numbers[DESCRIPTION_NUMBERS];
    char *bytes;
    size_t size;
};

static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;
static struct description *waiting, **waiting_end = &waiting;
static atomic_int state_ids, single_ids;

void describe_flush(void)
{
    if (!sonde_rec_active())
        return;
    pthread_mutex_lock(&waiting_lock);
    while (waiting) {
        struct description *first = waiting;

        sonde_rec_define(DEF_DESCRIPTION, first->numbers, DESCRIPTION_NUMBERS, first->bytes,
                         first->size);
        waiting = first->next;
        free(first->bytes);
        free(first);
    }
    waiting_end = &waiting;
    pthread_mutex_unlock(&waiting_lock);
}

/* Takes over `bytes`. */
static void add(enum description_sort sort, int start, int final, char *bytes, size_t size)
{
    struct description *description = malloc(sizeof *description);

    if (!description) {
        free(bytes);
        sonde_rec_lose(1);
        return;
    }
    *description = (struct description){NULL, {sort, start, final}, bytes, size};
    pthread_mutex_lock(&waiting_lock);
    *waiting_end = description;
    waiting_end = &description->next;
    pthread_mutex_unlock(&waiting_lock);
    describe_flush();
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Before the log is open this returns what MPE does, but keeps the description all the same. */
static int describe(enum description_sort sort, int start, int final, const char *name,
                    const char *color, const char *format)
{
    char *bytes;
    int size = asprintf(&bytes, "%.4096s%c%.256s%c%.4096s", or_empty(name), '\0', or_empty(color),
                        '\0', or_empty(format));

    if (size < 0)
        sonde_rec_lose(1);
    else
        add(sort, start, final, bytes, (size_t)size);
    return MPE_Initialized_logging() ? MPE_LOG_OK : MPE_LOG_NOT_INITIALIZED;
}

int MPE_Describe_state(int start, int final, const char *name, const char *color)
{
    return describe(DESCRIBES_STATE, start, final, name, color, NULL);
}

int MPE_Describe_info_state(int start, int final, const char *name, const char *color,
                            const char *format)
{
    return describe(DESCRIBES_STATE, start, final, name, color, format);
}

int MPE_Describe_comm_state(MPI_Comm comm, int start, int final, const char *name,
                            const char *color, const char *format)
{
    (void)comm;
    return describe(DESCRIBES_STATE, start, final, name, color, format);
}

int MPE_Describe_event(int id, const char *name, const char *color)
{
    return describe(DESCRIBES_EVENT, id, id, name, color, NULL);
}

int MPE_Describe_info_event(int id, const char *name, const char *color, const char *format)
{
    return describe(DESCRIBES_EVENT, id, id, name, color, format);
}

int MPE_Describe_comm_event(MPI_Comm comm, int id, const char *name, const char *color,
                            const char *format)
{
    (void)comm;
    return describe(DESCRIBES_EVENT, id, id, name, color, format);
}

/* The ids of states go on far above those of single events when their own range is used up. */
static int state_id(int ordinal)
{
    return ordinal + (ordinal < STATE_IDS ? FIRST_STATE_ID : FURTHER_STATE_IDS);
}

int MPE_Log_get_event_number(void)
{
    return state_id(state_ids++);
}

int MPE_Log_get_state_eventIDs(int *start, int *final)
{
    int ordinal = atomic_fetch_add(&state_ids, 2);

    *start = state_id(ordinal);
    *final = state_id(ordinal + 1);
    add(DESCRIBES_STATE, *start, *final, NULL, 0);
    return MPE_LOG_OK;
}

int MPE_Log_get_solo_eventID(int *id)
{
    *id = FIRST_SINGLE_ID + single_ids++;
    add(DESCRIBES_EVENT, *id, *id, NULL, 0);
    return MPE_LOG_OK;
}
