/* null.c - the logging calls of -lmpe_null, which record nothing. */
#include "mpe/api.h"
#include "mpe/event.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { NO_ID = -99999 };

#define SUCCEEDS(function, ...) \
    int function(__VA_ARGS__)   \
    {                           \
        return MPE_LOG_OK;      \
    }

typedef const char *text;

SUCCEEDS(MPE_Init_log, void)
SUCCEEDS(MPE_Start_log, void)
SUCCEEDS(MPE_Stop_log, void)
SUCCEEDS(MPE_Finish_log, text filename)
SUCCEEDS(MPE_Log_sync_clocks, void)
SUCCEEDS(MPE_Describe_state, int start, int final, text name, text color)
SUCCEEDS(MPE_Describe_info_state, int start, int final, text name, text color, text format)
SUCCEEDS(MPE_Describe_comm_state, MPI_Comm comm, int start, int final, text name, text color,
         text format)
SUCCEEDS(MPE_Describe_event, int id, text name, text color)
SUCCEEDS(MPE_Describe_info_event, int id, text name, text color, text format)
SUCCEEDS(MPE_Describe_comm_event, MPI_Comm comm, int id, text name, text color, text format)
SUCCEEDS(MPE_Log_event, int id, int data, text bytebuf)
SUCCEEDS(MPE_Log_bare_event, int id)
SUCCEEDS(MPE_Log_info_event, int id, text bytebuf)
SUCCEEDS(MPE_Log_comm_event, MPI_Comm comm, int id, text bytebuf)
SUCCEEDS(MPE_Log_send, int to, int tag, int size)
SUCCEEDS(MPE_Log_receive, int from, int tag, int size)
SUCCEEDS(MPE_Log_comm_send, MPI_Comm comm, int to, int tag, int size)
SUCCEEDS(MPE_Log_comm_receive, MPI_Comm comm, int from, int tag, int size)

int MPE_Initialized_logging(void)
{
    return 0;
}

const char *MPE_Log_merged_logfilename(void)
{
    return "";
}

int MPE_Log_get_event_number(void)
{
    return NO_ID;
}

int MPE_Log_get_state_eventIDs(int *start, int *final)
{
    *start = *final = NO_ID;
    return MPE_LOG_OK;
}

int MPE_Log_get_solo_eventID(int *id)
{
    *id = NO_ID;
    return MPE_LOG_OK;
}

void event_log(int id, int data, const struct payload *payload, rec_caller caller)
{
}
