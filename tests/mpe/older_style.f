! MPE 1: subroutine calls, and an event without a colour.
      subroutine older
      call MPE_Describe_event(9, 'no colour')
      call MPE_Log_event(9, 0, '')
      call MPE_Log_sync_clocks()
      end
