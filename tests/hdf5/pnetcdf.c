/* Makes each kind of PnetCDF transfer, and prints the bytes that the library itself counted. */
#include <assert.h>
#include <pnetcdf.h>
#include <stdio.h>

#define OK(call) assert((call) == NC_NOERR)
#define AT(...) ((MPI_Offset[]){__VA_ARGS__})

static double values[1000];
static int file, grid, row, scalar;

static void define(void)
{
    int dimensions[2];

    OK(ncmpi_create(MPI_COMM_WORLD, "data.nc", NC_64BIT_DATA, MPI_INFO_NULL, &file));
    OK(ncmpi_def_dim(file, "y", 10, &dimensions[0]));
    OK(ncmpi_def_dim(file, "x", 20, &dimensions[1]));
    OK(ncmpi_def_var(file, "grid", NC_FLOAT, 2, dimensions, &grid));
    OK(ncmpi_def_var(file, "row", NC_SHORT, 1, &dimensions[1], &row));
    OK(ncmpi_def_var(file, "scalar", NC_DOUBLE, 0, NULL, &scalar));
    OK(ncmpi_put_att_text(file, NC_GLOBAL, "title", 5, "hello"));
    OK(ncmpi_put_att_double(file, grid, "range", NC_FLOAT, 2, values));
    OK(ncmpi_enddef(file));
}

static void transfer_blocking(void)
{
    MPI_Offset *starts[] = {AT(0, 0), AT(5, 0)}, *counts[] = {AT(1, 3), AT(2, 2)};
    MPI_Datatype five;

    OK(ncmpi_put_var_double_all(file, grid, values));
    OK(ncmpi_put_vara_all(file, grid, AT(1, 1), AT(2, 3), values, 6, MPI_DOUBLE));
    OK(ncmpi_put_vars_double_all(file, grid, AT(0, 0), AT(3, 4), AT(2, 2), values));
    OK(ncmpi_put_varm_double_all(file, grid, AT(0, 0), AT(2, 5), NULL, AT(1, 2), values));
    OK(ncmpi_put_varn_double_all(file, grid, 2, starts, counts, values));
    OK(ncmpi_put_vara_double_all(file, scalar, NULL, NULL, values));
    MPI_Type_contiguous(5, MPI_FLOAT, &five);
    MPI_Type_commit(&five);
    OK(ncmpi_put_vard_all(file, grid, five, values, 5, MPI_FLOAT));
    MPI_Type_free(&five);
    OK(ncmpi_mput_vara_double_all(file, 2, (int[]){grid, row}, (MPI_Offset *[]){AT(0, 0), AT(3)},
                                  (MPI_Offset *[]){AT(2, 2), AT(9)}, (double *[]){values, values}));
    OK(ncmpi_begin_indep_data(file));
    OK(ncmpi_put_var1_double(file, row, AT(4), values));
    OK(ncmpi_put_vara(file, grid, AT(0, 0), AT(2, 2), values, 0, MPI_DOUBLE));
    OK(ncmpi_get_var_double(file, row, values));
    OK(ncmpi_end_indep_data(file));
}

static void transfer_later(void)
{
    int ids[3], statuses[3];

    OK(ncmpi_buffer_attach(file, 4096));
    OK(ncmpi_iput_vara_double(file, grid, AT(0, 0), AT(1, 7), values, &ids[0]));
    OK(ncmpi_bput_vara_double(file, row, AT(0), AT(11), values, &ids[1]));
    OK(ncmpi_iget_var_double(file, scalar, values + 500, &ids[2]));
    OK(ncmpi_wait_all(file, 1, &ids[1], statuses));
    assert(ncmpi_wait(file, 1, ids, statuses) == NC_ENOTINDEP);
    OK(ncmpi_wait_all(file, NC_GET_REQ_ALL, NULL, NULL));
    OK(ncmpi_wait_all(file, NC_REQ_ALL, NULL, NULL));

    for (int i = 0; i < 2; i++)
        OK(ncmpi_iput_var1_double(file, row, AT(i), values, NULL));
    OK(ncmpi_wait_all(file, NC_PUT_REQ_ALL, NULL, NULL));
    OK(ncmpi_iput_var_double(file, grid, values, &ids[0]));
    OK(ncmpi_cancel(file, 1, ids, statuses));
    OK(ncmpi_buffer_detach(file));
}

static void fail(void)
{
    int other = file;

    assert(ncmpi_put_vara_double_all(file, grid, AT(0, 0), AT(11, 1), values) == NC_EEDGE);
    assert(ncmpi_put_vara_double_all(file, 99, NULL, NULL, values) == NC_ENOTVAR);
    assert(ncmpi_put_vara_double_all(-7, grid, NULL, NULL, values) == NC_EBADID);
    assert(ncmpi_open(MPI_COMM_WORLD, "missing.nc", NC_NOWRITE, MPI_INFO_NULL, &other) ==
           NC_ENOENT);
}

int main(int argc, char **argv)
{
    MPI_Offset header, written, read;

    MPI_Init(&argc, &argv);
    define();
    OK(ncmpi_inq_put_size(file, &header));
    fail();
    transfer_blocking();
    transfer_later();
    OK(ncmpi_inq_put_size(file, &written));
    OK(ncmpi_inq_get_size(file, &read));
    OK(ncmpi_close(file));
    printf("%lld %lld\n", written - header, read);
    return MPI_Finalize();
}
