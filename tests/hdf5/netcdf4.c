/* Writes a netCDF-4 file, which is an HDF5 file. */
#include <netcdf.h>

int main(void)
{
    static float values[20][50];
    int file, group, dimensions[2], variable;

    nc_create("data.nc", NC_NETCDF4, &file);
    nc_def_grp(file, "ocean", &group);
    nc_def_dim(group, "y", 20, &dimensions[0]);
    nc_def_dim(group, "x", 50, &dimensions[1]);
    nc_def_var(group, "salinity", NC_FLOAT, 2, dimensions, &variable);
    nc_def_var_chunking(group, variable, NC_CHUNKED, (size_t[]){10, 25});
    nc_put_var_float(group, variable, values[0]); /* site: put */
    return nc_close(file) != NC_NOERR;
}
