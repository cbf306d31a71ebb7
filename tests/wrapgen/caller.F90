! The same calls through each Fortran binding, with a sentinel, a string and an array of handles.
program caller
#if BINDING == 1
    implicit none
    include 'mpif.h'
#elif BINDING == 2
    use mpi
    implicit none
#else
    use mpi_f08
    implicit none
#endif
#if BINDING == 3
    type(MPI_Request) :: requests(1)
    type(MPI_File) :: file
#else
    integer :: requests(1), file
#endif
    integer :: total, error

    total = 21
    call MPI_Init(error)
    call MPI_Pcontrol(3)
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Ibarrier(MPI_COMM_WORLD, requests(1), error)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, error)
    call MPI_File_open(MPI_COMM_WORLD, 'from fortran  ', MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                       MPI_INFO_NULL, file, error)
    call MPI_File_close(file, error)
    if (MPI_Wtime() < 0 .or. total /= 42) stop 1
    call MPI_Finalize(error)
end program
