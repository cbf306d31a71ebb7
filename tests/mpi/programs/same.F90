! The calls of same.c, through the binding that a macro selects.
program same
#if defined(MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: comm
  type(MPI_File) :: file
  type(MPI_Request) :: requests(2)
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: comm, file, requests(2)
#endif
  integer :: rank, error, own
  integer, asynchronous :: out(8) = 0, in(8)
  integer(MPI_OFFSET_KIND) :: offset

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, 1, comm, requests(1), error)
  call MPI_Isend(out, 3, MPI_INTEGER, 1 - rank, 1, comm, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INTEGER, MPI_SUM, comm, error)
  call MPI_Barrier(comm, error)
  call MPI_File_open(comm, "data", MPI_MODE_WRONLY + MPI_MODE_CREATE, MPI_INFO_NULL, file, error)
  offset = 32 * rank
  call MPI_File_write_at_all(file, offset, out, 8, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
  call MPI_Comm_free(comm, error)
  if (rank == 0) then
    open(newunit=own, file="own", access="stream")
    write(own) out
    close(own)
  end if
  call MPI_Finalize(error)
end program
