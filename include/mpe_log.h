/* mpe_log.h - MPE's logging calls, which record into a Sonde trace. All are thread-safe. */
#ifndef MPE_LOG_INCLUDED
#define MPE_LOG_INCLUDED
#ifdef __GNUC__
#pragma GCC system_header /* C89 programs may use the variadic macro below. */
#endif

#include <mpi.h>

#define MPE_LOG_OK 0
#define MPE_LOG_LOCKED_OUT 1
#define MPE_LOG_NO_MEMORY 2
#define MPE_LOG_FILE_PROB 3
#define MPE_LOG_NOT_INITIALIZED 4
#define MPE_LOG_PACK_FAIL 5

#define MPE_Log_OK MPE_LOG_OK
#define MPE_Log_LOCKED_OUT MPE_LOG_LOCKED_OUT
#define MPE_Log_NO_MEMORY MPE_LOG_NO_MEMORY
#define MPE_Log_FILE_PROB MPE_LOG_FILE_PROB
#define MPE_Log_NOT_INITIALIZED MPE_LOG_NOT_INITIALIZED
#define MPE_Log_PACK_FAIL MPE_LOG_PACK_FAIL

#define MPE_LOG_BYTESIZE (4 * sizeof(double))
typedef char MPE_LOG_BYTES[MPE_LOG_BYTESIZE];

#ifdef __cplusplus
extern "C" {
#endif

int MPE_Init_log(void);
/* 0 before MPE_Init_log, 1 while the log is open, 2 after MPE_Finish_log. */
int MPE_Initialized_logging(void);
int MPE_Start_log(void);
int MPE_Stop_log(void);
/* Names the trace `filename`.sonde, unless `sonde run` or the environment has named it. */
int MPE_Finish_log(const char *filename);
/* The trace's path; empty before MPE_Finish_log. */
const char *MPE_Log_merged_logfilename(void);
/* Does nothing: clocks are aligned when the trace is read. */
int MPE_Log_sync_clocks(void);

int MPE_Log_get_state_eventIDs(int *start, int *final_id);
int MPE_Log_get_solo_eventID(int *id);
int MPE_Log_get_event_number(void);

/* One rank may describe for all, at any time. A colour is an X11 name. A format is a text with
 * %s, %h, %d, %l, %x, %X, %e or %E for each packed value. Any text may be NULL. */
int MPE_Describe_state(int start, int final_id, const char *name, const char *color);
int MPE_Describe_info_state(int start, int final_id, const char *name, const char *color,
                            const char *format);
int MPE_Describe_comm_state(MPI_Comm comm, int start, int final_id, const char *name,
                            const char *color, const char *format);
int MPE_Describe_event(int id, const char *name, const char *color);
int MPE_Describe_info_event(int id, const char *name, const char *color, const char *format);
int MPE_Describe_comm_event(MPI_Comm comm, int id, const char *name, const char *color,
                            const char *format);

/* MPE 1 has no colour. */
#define MPE_Describe_event(...) MPE_DESCRIBE_EVENT_(__VA_ARGS__, "", "")
#define MPE_DESCRIBE_EVENT_(id, name, color, ...) MPE_Describe_event(id, name, color)

/* `bytebuf` is NULL, a text, or the very buffer that MPE_Log_pack has filled. */
int MPE_Log_event(int id, int data, const char *bytebuf);
int MPE_Log_bare_event(int id);
int MPE_Log_info_event(int id, const char *bytebuf);
int MPE_Log_comm_event(MPI_Comm comm, int id, const char *bytebuf);
/* Appends `count` values, or for the token 's' a text of `count` bytes. */
int MPE_Log_pack(MPE_LOG_BYTES bytebuf, int *position, char token, int count, const void *data);

/* The two ends of a message of `size` bytes. */
int MPE_Log_send(int to, int tag, int size);
int MPE_Log_receive(int from, int tag, int size);
int MPE_Log_comm_send(MPI_Comm comm, int to, int tag, int size);
int MPE_Log_comm_receive(MPI_Comm comm, int from, int tag, int size);

#ifdef __cplusplus
}
#endif

#endif
