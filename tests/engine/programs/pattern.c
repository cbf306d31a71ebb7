/* One collective write and read of ints, whose trace the tests examine.
 * Usage: pattern FILE HINTS COUNT LENGTH STRIDE STEP [JUMP]
 *
 * Each rank accesses COUNT ints, LENGTH in every STRIDE, from rank * STEP on. With JUMP, the last
 * tenth of them lie that many ints further on. Prints the write's error class, and how many KiB the
 * largest rank's memory grew. */
#include "check.h"

#include <sys/resource.h>

static long peak_memory(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static MPI_Datatype file_type(int count, int length, int stride, MPI_Aint jump)
{
    int blocks = count / length, far = jump ? blocks / 10 : 0;
    MPI_Aint addresses[] = {0, ((MPI_Aint)(blocks - far) * stride + jump) * sizeof(int)};
    MPI_Datatype parts[2], type;

    MPI_Type_vector(blocks - far, length, stride, MPI_INT, &parts[0]);
    MPI_Type_vector(far, length, stride, MPI_INT, &parts[1]);
    MPI_Type_create_struct(far ? 2 : 1, (int[]){1, 1}, addresses, parts, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&parts[0]);
    MPI_Type_free(&parts[1]);
    return type;
}

int main(int argc, char **argv)
{
    start(MPI_THREAD_SINGLE);
    int count = atoi(argv[3]), *values = malloc(count * sizeof(int));
    MPI_Datatype type =
        file_type(count, atoi(argv[4]), atoi(argv[5]), argc > 7 ? atol(argv[7]) : 0);
    MPI_File file = create_file(argv[1], argv[2]);

    for (int i = 0; i < count; i++)
        values[i] = i * ranks + rank;
    long before = peak_memory();
    OK(MPI_File_set_view(file, rank * atol(argv[6]) * sizeof(int), MPI_INT, type, "native",
                         MPI_INFO_NULL));
    int error = class_of(MPI_File_write_at_all(file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
    if (!error) {
        memset(values, 0, count * sizeof(int));
        OK(MPI_File_read_at_all(file, 0, values, count, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < count; i++)
            EQUAL(values[i], i * ranks + rank);
    }
    long outcome[] = {peak_memory() - before, error, -error};
    MPI_Allreduce(MPI_IN_PLACE, outcome, 3, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    EQUAL(outcome[1], -outcome[2]);
    if (rank == 0)
        printf("%s %ld\n",
               !error                      ? "ok"
               : error == MPI_ERR_NO_SPACE ? "full"
                                           : "error",
               outcome[0]);
    OK(MPI_File_close(&file));
    MPI_Type_free(&type);
    free(values);
    return MPI_Finalize();
}
