/* Prints the nanoseconds of HDF5's cheapest write: one element into a buffered dataset. */
#include <hdf5.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 20, CALLS = 10000 };

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(void)
{
    hid_t file = H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, (hsize_t[]){1}, NULL);
    hid_t dataset = H5Dcreate2(file, "x", H5T_NATIVE_INT, space, 0, 0, 0);
    double best = 1e18;

    for (int round = 0; round < ROUNDS; round++) {
        double start = now();

        for (int i = 0; i < CALLS; i++)
            H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, &i);
        double time = now() - start;
        best = time < best ? time : best;
    }
    printf("%f\n", best / CALLS);
    return 0;
}
