! As send.c, through mpi_f08.
program send
  use mpi_f08
  implicit none
  integer, parameter :: rounds = 20, calls = 50000
  integer :: round, i
  double precision :: start, best = 1d9

  call MPI_Init()
  do round = 1, rounds
    start = MPI_Wtime()
    do i = 1, calls
      call MPI_Send(round, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD)
    end do
    best = min(best, MPI_Wtime() - start)
  end do
  print *, best / calls * 1d9
  call MPI_Finalize()
end program send
