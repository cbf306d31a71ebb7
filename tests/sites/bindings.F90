! Reaches MPI and HDF5 through their Fortran bindings.
program bindings
  use MPI_MODULE
  use hdf5
  implicit none
  ! gfortran 12 gives no line to a call that passes a plain scalar to an intent(out) argument.
  integer :: error(1), values(4) = 0
  integer(hid_t) :: file(1), space, dataset
  integer(hsize_t) :: extent(1) = 4

  call MPI_Init(error(1)) ! site: MPI_Init
  call MPI_Send(values, 4, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error(1)) ! site: MPI_Send
  call MPI_Barrier(MPI_COMM_WORLD, error(1)) ! site: MPI_Barrier
  call h5open_f(error(1))
  call h5fcreate_f("data.h5", H5F_ACC_TRUNC_F, file(1), error(1)) ! site: H5Fcreate
  call h5screate_simple_f(1, extent, space, error(1))
  call h5dcreate_f(file(1), "values", H5T_NATIVE_INTEGER, space, dataset, error(1))
  call h5dwrite_f(dataset, H5T_NATIVE_INTEGER, values, extent, error(1)) ! site: H5Dwrite
  call h5dclose_f(dataset, error(1))
  call h5fclose_f(file(1), error(1))
  call MPI_Finalize(error(1))
end program bindings
