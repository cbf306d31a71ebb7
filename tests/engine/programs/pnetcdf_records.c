/* Each rank writes every few values of two record variables, blocking and not, and reads them back.
 * The header then grows, which moves all data. Usage: pnetcdf_records FILE */
#include "check.h"

#include <pnetcdf.h>

enum { RECORDS = 20, EACH = 100, HEADER_GROWTH = 5000 };

int main(int argc, char **argv)
{
    static int out[RECORDS * EACH], in[RECORDS * EACH];
    static const char text[HEADER_GROWTH] = "a long attribute";
    int file, dimensions[2], variables[2], request;

    start(MPI_THREAD_SINGLE);
    EQUAL(argc, 2);
    MPI_Offset first[] = {0, rank}, counts[] = {RECORDS, EACH}, strides[] = {1, ranks};
    for (int i = 0; i < RECORDS * EACH; i++)
        out[i] = i * ranks + rank;
    EQUAL(ncmpi_create(MPI_COMM_WORLD, argv[1], NC_CLOBBER, MPI_INFO_NULL, &file), NC_NOERR);
    ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]);
    ncmpi_def_dim(file, "x", EACH * ranks, &dimensions[1]);
    ncmpi_def_var(file, "a", NC_INT, 2, dimensions, &variables[0]);
    ncmpi_def_var(file, "b", NC_DOUBLE, 2, dimensions, &variables[1]);
    EQUAL(ncmpi_enddef(file), NC_NOERR);
    EQUAL(ncmpi_put_vars_int_all(file, variables[0], first, counts, strides, out), NC_NOERR);
    ncmpi_iput_vars_int(file, variables[1], first, counts, strides, out, &request);
    EQUAL(ncmpi_wait_all(file, 1, &request, NULL), NC_NOERR);

    ncmpi_redef(file);
    ncmpi_put_att_text(file, NC_GLOBAL, "note", sizeof text, text);
    EQUAL(ncmpi_enddef(file), NC_NOERR);
    for (int v = 0; v < 2; v++) {
        memset(in, 0, sizeof in);
        EQUAL(ncmpi_get_vars_int_all(file, variables[v], first, counts, strides, in), NC_NOERR);
        EQUAL(memcmp(in, out, sizeof in), 0);
    }
    EQUAL(ncmpi_close(file), NC_NOERR);
    return MPI_Finalize();
}
