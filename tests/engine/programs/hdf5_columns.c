/* Each rank writes every few columns of a contiguous and a chunked dataset, collectively and
 * independently, and reads them back. Usage: hdf5_columns FILE */
#include "check.h"

#include <hdf5.h>

enum { ROWS = 120, COLUMNS = 50 };

static void write_dataset(hid_t file, const char *name, bool chunked, H5FD_mpio_xfer_t mode)
{
    static int out[ROWS * COLUMNS], in[ROWS * COLUMNS];
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS * ranks}, NULL);
    hid_t memory = H5Screate_simple(1, (hsize_t[]){ROWS * COLUMNS}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), transfer = H5Pcreate(H5P_DATASET_XFER);

    for (int i = 0; i < ROWS * COLUMNS; i++)
        out[i] = i * ranks + rank;
    H5Pset_obj_track_times(creation, false);
    if (chunked)
        H5Pset_chunk(creation, 2, (hsize_t[]){32, 17});
    H5Pset_dxpl_mpio(transfer, mode);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, rank}, (hsize_t[]){1, ranks},
                        (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t dataset =
        H5Dcreate(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, transfer, out) >= 0);
    together();
    memset(in, 0, sizeof in);
    CHECK(H5Dread(dataset, H5T_NATIVE_INT, memory, space, transfer, in) >= 0);
    EQUAL(memcmp(in, out, sizeof in), 0);
    H5Dclose(dataset);
}

int main(int argc, char **argv)
{
    start(MPI_THREAD_SINGLE);
    EQUAL(argc, 2);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_coll_metadata_write(access, true);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
    write_dataset(file, "contiguous", false, H5FD_MPIO_COLLECTIVE);
    write_dataset(file, "chunked", true, H5FD_MPIO_COLLECTIVE);
    write_dataset(file, "independent", false, H5FD_MPIO_INDEPENDENT);
    CHECK(H5Fclose(file) >= 0);
    return MPI_Finalize();
}
