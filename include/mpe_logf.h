! mpe_logf.h - the MPE logging calls for Fortran, in fixed or free form.
! They are integer functions without an ierr argument.
      integer MPE_LOG_OK
      parameter (MPE_LOG_OK = 0)
      integer MPE_LOG_LOCKED_OUT
      parameter (MPE_LOG_LOCKED_OUT = 1)
      integer MPE_LOG_NO_MEMORY
      parameter (MPE_LOG_NO_MEMORY = 2)
      integer MPE_LOG_FILE_PROB
      parameter (MPE_LOG_FILE_PROB = 3)
      integer MPE_LOG_NOT_INITIALIZED
      parameter (MPE_LOG_NOT_INITIALIZED = 4)
      integer MPE_LOG_PACK_FAIL
      parameter (MPE_LOG_PACK_FAIL = 5)

      integer, external :: MPE_Init_log
      integer, external :: MPE_Initialized_logging
      integer, external :: MPE_Start_log
      integer, external :: MPE_Stop_log
      integer, external :: MPE_Finish_log
      integer, external :: MPE_Log_sync_clocks
      integer, external :: MPE_Log_get_state_eventIDs
      integer, external :: MPE_Log_get_solo_eventID
      integer, external :: MPE_Log_get_event_number
      integer, external :: MPE_Describe_state
      integer, external :: MPE_Describe_info_state
      integer, external :: MPE_Describe_event
      integer, external :: MPE_Describe_info_event
      integer, external :: MPE_Log_event
      integer, external :: MPE_Log_bare_event
      integer, external :: MPE_Log_info_event
      integer, external :: MPE_Log_pack
      integer, external :: MPE_Log_send
      integer, external :: MPE_Log_receive
