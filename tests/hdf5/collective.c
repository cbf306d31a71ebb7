/* Asks parallel HDF5 for collective writes, of which it can make only one. */
#include <hdf5.h>

enum { COUNT = 1000 };

static void write_part(hid_t file, const char *name, hid_t type, hid_t transfer)
{
    static double values[COUNT];
    int rank, ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t memory = H5Screate_simple(1, (hsize_t[]){COUNT}, NULL);
    hid_t space = H5Screate_simple(1, (hsize_t[]){COUNT * ranks}, NULL);
    hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){COUNT * rank}, NULL, (hsize_t[]){COUNT},
                        NULL);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, values);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Sclose(memory);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);

    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_all_coll_metadata_ops(access, 1);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);

    write_part(file, "collective", H5T_NATIVE_DOUBLE, transfer);
    write_part(file, "independent", H5T_NATIVE_DOUBLE, H5P_DEFAULT);
    H5Pset_data_transform(transfer, "x+1");
    write_part(file, "transformed", H5T_NATIVE_DOUBLE, transfer);
    H5Fclose(file);
    return MPI_Finalize();
}
