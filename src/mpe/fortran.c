/* fortran.c - the Fortran names of the MPE functions, as gfortran, ifx and flang spell them. */
#include <stdio.h>

#include "annotate/fortran_text.h"
#include "mpe/api.h"
#include "mpe/event.h"
#include "mpe/pack.h"

#ifdef MPI_ABI_VERSION
#define COMM_FROM_FORTRAN MPI_Comm_fromint
#else
#define COMM_FROM_FORTRAN MPI_Comm_f2c
#endif

enum { TEXT_SIZE = 4096 };

struct text {
    char bytes[TEXT_SIZE];
};

static struct text text_from(const char *padded, int length)
{
    struct text text;
    size_t size = fortran_text_size(padded, length);

    snprintf(text.bytes, sizeof text.bytes, "%.*s", (int)size, size ? padded : "");
    return text;
}

#define TEXT(name) text_from(name, name##_length).bytes

#define WITHOUT_ARGUMENTS(fortran, function) \
    REC_EXPORT int fortran(void)             \
    {                                        \
        return function();                   \
    }

WITHOUT_ARGUMENTS(mpe_init_log_, MPE_Init_log)
WITHOUT_ARGUMENTS(mpe_initialized_logging_, MPE_Initialized_logging)
WITHOUT_ARGUMENTS(mpe_start_log_, MPE_Start_log)
WITHOUT_ARGUMENTS(mpe_stop_log_, MPE_Stop_log)
WITHOUT_ARGUMENTS(mpe_log_sync_clocks_, MPE_Log_sync_clocks)
WITHOUT_ARGUMENTS(mpe_log_get_event_number_, MPE_Log_get_event_number)

REC_EXPORT int mpe_finish_log_(const char *name, int name_length)
{
    return MPE_Finish_log(TEXT(name));
}

REC_EXPORT int mpe_log_get_state_eventids_(int *start, int *final)
{
    return MPE_Log_get_state_eventIDs(start, final);
}

REC_EXPORT int mpe_log_get_solo_eventid_(int *id)
{
    return MPE_Log_get_solo_eventID(id);
}

REC_EXPORT int mpe_describe_state_(const int *start, const int *final, const char *name,
                                   const char *color, int name_length, int color_length)
{
    return MPE_Describe_state(*start, *final, TEXT(name), TEXT(color));
}

REC_EXPORT int mpe_describe_info_state_(const int *start, const int *final, const char *name,
                                        const char *color, const char *format, int name_length,
                                        int color_length, int format_length)
{
    return MPE_Describe_info_state(*start, *final, TEXT(name), TEXT(color), TEXT(format));
}

/* MPE 1 has no colour, so the name's length comes in its place. No text lies at so low an address.
 */
REC_EXPORT int mpe_describe_event_(const int *id, const char *name, const char *color,
                                   int name_length, int color_length)
{
    if ((uintptr_t)color < TEXT_SIZE)
        return MPE_Describe_event(*id, text_from(name, (int)(uintptr_t)color).bytes, NULL);
    return MPE_Describe_event(*id, TEXT(name), TEXT(color));
}

REC_EXPORT int mpe_describe_info_event_(const int *id, const char *name, const char *color,
                                        const char *format, int name_length, int color_length,
                                        int format_length)
{
    return MPE_Describe_info_event(*id, TEXT(name), TEXT(color), TEXT(format));
}

static int log_padded(int id, int data, const char *buffer, int length, rec_caller caller)
{
    struct payload payload;
    bool filled = length > 0 && pack_read(&payload, buffer, (size_t)length);

    if (filled && !payload.packed_size) {
        size_t size = fortran_text_size(payload.bytes, PAYLOAD_SIZE);

        memset(payload.bytes + size, 0, PAYLOAD_SIZE - size);
        filled = size;
    }
    event_log(id, data, filled ? &payload : NULL, caller);
    return MPE_LOG_OK;
}

REC_EXPORT int mpe_log_event_(const int *id, const int *data, const char *buffer, int length)
{
    return log_padded(*id, *data, buffer, length, REC_CALLER);
}

REC_EXPORT int mpe_log_bare_event_(const int *id)
{
    return log_padded(*id, 0, NULL, 0, REC_CALLER);
}

REC_EXPORT int mpe_log_info_event_(const int *id, const char *buffer, int length)
{
    return log_padded(*id, 0, buffer, length, REC_CALLER);
}

REC_EXPORT int mpe_log_pack_(char *buffer, int *position, const char *token, const int *count,
                             const void *data)
{
    return MPE_Log_pack(buffer, position, *token, *count, data);
}

REC_EXPORT int mpe_log_send_(const int *to, const int *tag, const int *size)
{
    return MPE_Log_send(*to, *tag, *size);
}

REC_EXPORT int mpe_log_receive_(const int *from, const int *tag, const int *size)
{
    return MPE_Log_receive(*from, *tag, *size);
}

REC_EXPORT void mpe_decomp1d_(const int *n, const int *size, const int *rank, int *first, int *last,
                              int *error)
{
    *error = MPE_Decomp1d(*n, *size, *rank, first, last);
}

REC_EXPORT void mpe_seq_begin_(const int *comm, const int *at_once, int *error)
{
    MPE_Seq_begin(COMM_FROM_FORTRAN(*comm), *at_once);
    *error = MPI_SUCCESS;
}

REC_EXPORT void mpe_seq_end_(const int *comm, const int *at_once, int *error)
{
    MPE_Seq_end(COMM_FROM_FORTRAN(*comm), *at_once);
    *error = MPI_SUCCESS;
}

REC_EXPORT void mpe_comm_global_rank_(const int *comm, const int *rank, int *world_rank, int *error)
{
    MPE_Comm_global_rank(COMM_FROM_FORTRAN(*comm), *rank, world_rank);
    *error = MPI_SUCCESS;
}
