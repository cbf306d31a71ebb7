/* Writes through random views, each to a new file. Byte n of each access is n % 255 + 1.
 * The arguments are the number of views and the greatest depth of their types. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONSTRUCTORS = 11, BLOCKS = 4, DATA_MAX = 1 << 16 };

static unsigned char data[DATA_MAX];

static int pick(int low, int high)
{
    return low + (int)(random() % (high - low + 1));
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower, extent;

    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

static MPI_Datatype random_array(MPI_Datatype child, int distributed)
{
    int n = pick(1, 3), order = pick(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, ranks = 1;
    int sizes[3], parts[3], starts[3], kinds[3], blocks[3], grid[3];
    MPI_Datatype type;

    for (int i = 0; i < n; i++) {
        sizes[i] = pick(4, 7);
        parts[i] = pick(1, sizes[i]);
        starts[i] = pick(0, sizes[i] - parts[i]);
        kinds[i] =
            (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[pick(0, 2)];
        blocks[i] = kinds[i] == MPI_DISTRIBUTE_CYCLIC && pick(0, 1) ? 2 : MPI_DISTRIBUTE_DFLT_DARG;
        grid[i] = kinds[i] == MPI_DISTRIBUTE_NONE ? 1 : 2;
        ranks *= grid[i];
    }
    if (distributed)
        MPI_Type_create_darray(ranks, pick(0, ranks - 1), n, sizes, kinds, blocks, grid, order,
                               child, &type);
    else
        MPI_Type_create_subarray(n, sizes, parts, starts, order, child, &type);
    return type;
}

/* Its lower bound is 0 and its bytes ascend, as a filetype's must. */
static MPI_Datatype random_type(int depth)
{
    if (depth == 0)
        return MPI_SHORT;
    MPI_Datatype child = random_type(depth - 1), type, children[BLOCKS];
    int n = pick(1, BLOCKS), length = pick(1, 3), lengths[BLOCKS], places[BLOCKS];
    MPI_Aint extent = extent_of(child), bytes[BLOCKS];

    for (int i = 0, place = 0; i < n; i++) {
        lengths[i] = pick(1, length);
        places[i] = place;
        bytes[i] = place * extent;
        children[i] = i % 2 ? MPI_SHORT : child;
        place += length + pick(0, 2);
    }
    switch (pick(1, CONSTRUCTORS)) {
    case 1:
        MPI_Type_contiguous(n, child, &type);
        break;
    case 2:
        MPI_Type_vector(n, length, length + pick(0, 2), child, &type);
        break;
    case 3:
        MPI_Type_create_hvector(n, length, length * extent + 2 * pick(0, 2), child, &type);
        break;
    case 4:
        MPI_Type_indexed(n, lengths, places, child, &type);
        break;
    case 5:
        MPI_Type_create_hindexed(n, lengths, bytes, child, &type);
        break;
    case 6:
        MPI_Type_create_indexed_block(n, length, places, child, &type);
        break;
    case 7:
        MPI_Type_create_hindexed_block(n, length, bytes, child, &type);
        break;
    case 8:
        MPI_Type_create_struct(n, lengths, bytes, children, &type);
        MPI_Type_create_resized(type, 0, (places[n - 1] + length) * extent, &type);
        break;
    case 9:
        MPI_Type_dup(child, &type);
        break;
    case 10:
        MPI_Type_create_resized(child, 0, extent + 2 * pick(0, 3), &type);
        break;
    default:
        type = random_array(child, pick(0, 1));
    }
    return type;
}

static void write_through(const char *name, MPI_Datatype type, int place, int offset, int count)
{
    MPI_File file;
    MPI_Info hints;

    /* ROMIO's data sieving fills the gaps of a new file with ones. */
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_ds_write", "disable");
    MPI_Type_commit(&type);
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_RDWR | MPI_MODE_CREATE, hints, &file);
    MPI_File_set_view(file, place, MPI_SHORT, type, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, offset, data, count, MPI_SHORT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&type);
    MPI_Info_free(&hints);
}

static void write_special_cases(void)
{
    enum { TOO_MANY = 150000 };
    static int places[TOO_MANY];
    MPI_Datatype type;

    for (int i = 0; i < TOO_MANY; i++)
        places[i] = 3 * i + i % 2;
    MPI_Type_create_indexed_block(TOO_MANY, 1, places, MPI_SHORT, &type);
    write_through("cut", type, 10, 5, 20);
    MPI_Type_create_resized(MPI_SHORT, 0, 8, &type);
    write_through("cyclic", type, 2, 1, 1000);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < DATA_MAX; i++)
        data[i] = i % 255 + 1;
    for (int seed = 0, seeds = atoi(argv[1]); seed < seeds; seed++) {
        char name[32];

        srandom(seed + 1);
        snprintf(name, sizeof name, "random.%d", seed);
        MPI_Datatype type = random_type(pick(1, atoi(argv[2])));
        write_through(name, type, pick(0, 9), pick(0, 40), pick(1, 150));
    }
    write_special_cases();
    return MPI_Finalize();
}
