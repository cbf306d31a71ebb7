! Writes the integers from 0 in order, dealt to the ranks one by one, and reads past their end.
program cyclic
    use mpi_f08
    implicit none
    integer, parameter :: each = 1000
    integer :: rank, ranks, i, count, values(each), back(each + 5)
    type(MPI_File) :: file
    type(MPI_Datatype) :: view
    type(MPI_Status) :: status
    type(MPI_Request) :: request

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    values = [(i * ranks + rank, i = 0, each - 1)]
    call MPI_Type_create_resized(MPI_INTEGER, 0_MPI_ADDRESS_KIND, &
                                 int(4 * ranks, MPI_ADDRESS_KIND), view)
    call MPI_Type_commit(view)
    call MPI_File_open(MPI_COMM_WORLD, "cyclic.dat", MPI_MODE_CREATE + MPI_MODE_RDWR, &
                       MPI_INFO_NULL, file)
    call MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL)
    call MPI_File_set_view(file, int(4 * rank, MPI_OFFSET_KIND), MPI_INTEGER, view, "native", &
                           MPI_INFO_NULL)
    call MPI_File_iwrite(file, values, 10, MPI_INTEGER, request)
    call MPI_Wait(request, status)
    call MPI_File_write_all(file, values(11:), each - 10, MPI_INTEGER, status)
    call MPI_File_read_at_all(file, 0_MPI_OFFSET_KIND, back, each + 5, MPI_INTEGER, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    if (count /= each .or. any(back(:each) /= values)) error stop "wrong data or count"
    call MPI_File_close(file)
    call MPI_Type_free(view)
    call MPI_Finalize()
end program
