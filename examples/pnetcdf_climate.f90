! Writes a few time steps with PnetCDF: one variable by blocking calls, two by non-blocking ones.
!
!   mpif90 -g -O2 -I FOLDER_OF_PNETCDF_MOD pnetcdf_climate.f90 -o pnetcdf_climate -lpnetcdf
!   mpiexec -n 4 sonde run ./pnetcdf_climate && sonde report
program pnetcdf_climate
  use mpi
  use pnetcdf
  implicit none

  integer, parameter :: offset = MPI_OFFSET_KIND
  integer(offset), parameter :: columns = 256, rows = 128, steps = 4
  real(8) :: temperature(columns, rows)
  real(4) :: wind_u(columns, rows), wind_v(columns, rows)
  integer(offset) :: start(3), count(3), step
  integer :: rank, ranks, error, file, dims(3), t_id, u_id, v_id, requests(2), statuses(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  call check(nf90mpi_create(MPI_COMM_WORLD, "climate.nc", NF90_64BIT_DATA, MPI_INFO_NULL, file))
  call check(nf90mpi_def_dim(file, "x", columns, dims(1)))
  call check(nf90mpi_def_dim(file, "y", rows * ranks, dims(2)))
  call check(nf90mpi_def_dim(file, "time", NF90MPI_UNLIMITED, dims(3)))
  call check(nf90mpi_def_var(file, "temperature", NF90_DOUBLE, dims, t_id))
  call check(nf90mpi_def_var(file, "wind_u", NF90_FLOAT, dims, u_id))
  call check(nf90mpi_def_var(file, "wind_v", NF90_FLOAT, dims, v_id))
  call check(nf90mpi_put_att(file, t_id, "units", "kelvin"))
  call check(nf90mpi_enddef(file))

  count = [columns, rows, 1_offset]
  do step = 1, steps
    temperature = 273.15d0 + step
    wind_u = real(rank)
    wind_v = real(step)
    start = [1_offset, rank * rows + 1, step]

    call check(nf90mpi_put_var_all(file, t_id, temperature, start, count))

    call check(nf90mpi_iput_var(file, u_id, wind_u, requests(1), start, count))
    call check(nf90mpi_iput_var(file, v_id, wind_v, requests(2), start, count))
    call check(nf90mpi_wait_all(file, 2, requests, statuses))
  end do

  call check(nf90mpi_close(file))
  call MPI_Finalize(error)

contains

  subroutine check(status)
    integer, intent(in) :: status

    if (status /= NF90_NOERR) then
      print *, trim(nf90mpi_strerror(status))
      call MPI_Abort(MPI_COMM_WORLD, 1, error)
    end if
  end subroutine check

end program pnetcdf_climate
