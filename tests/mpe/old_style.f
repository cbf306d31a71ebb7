! Fixed form and mpif.h, as old programs have them.
      program old
      implicit none
      include 'mpif.h'
      include 'mpe_logf.h'
      integer ierr, first, last, a, b, solo, place, rank
      character*32 buffer
      character*20 name

      call MPI_Init(ierr)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
      if (MPE_Init_log() .ne. MPE_LOG_OK) stop 1
      ierr = MPE_Log_get_state_eventIDs(a, b)
      ierr = MPE_Log_get_solo_eventID(solo)
      name = 'padded name'
      ierr = MPE_Describe_info_state(a, b, name, 'red', 'n=%d')
      ierr = MPE_Describe_event(solo, 'single', 'green')
      place = 0
      ierr = MPE_Log_pack(buffer, place, 'd', 1, 42)
      ierr = MPE_Log_event(a, 5, ' ')
      call MPI_Barrier(MPI_COMM_WORLD, ierr)
      ierr = MPE_Log_event(b, 0, buffer)
      ierr = MPE_Log_info_event(solo, 'a comment   ')
      call older

      call MPE_Decomp1d(11, 2, 1, first, last, ierr)
      if (first .ne. 7 .or. last .ne. 11) stop 2
      call MPE_Seq_begin(MPI_COMM_WORLD, 1, ierr)
      call MPE_Seq_end(MPI_COMM_WORLD, 1, ierr)
      call MPE_Comm_global_rank(MPI_COMM_SELF, 0, first, ierr)
      if (first .ne. rank) stop 3
      ierr = MPE_Finish_log('fortran  ')
      call MPI_Finalize(ierr)
      end
