/* A plug-in that writes with whichever HDF5 it is linked to. */
#include <hdf5.h>

static hid_t file, dataset;

int begin(const char *name, int count)
{
    hid_t space = H5Screate_simple(1, (hsize_t[]){count}, NULL);

    file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    dataset = H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return H5Sclose(space) < 0 || dataset < 0;
}

int finish(void)
{
    static int values[1000];

    return H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0 ||
           H5Dclose(dataset) < 0 || H5Fclose(file) < 0;
}
