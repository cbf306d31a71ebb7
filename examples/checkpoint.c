/* checkpoint.c - a heat solver whose checkpoints are slow, with a switch that repairs them.
 *
 *     checkpoint [--collective] [FILE]
 *
 * Each rank owns a strip of columns, and the file holds the grid row by row. By default a rank
 * writes its part of each row by itself. With --collective, all write their strips in one call. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 16384, COLUMNS_EACH = 32, CHECKPOINTS = 4, STEPS_BETWEEN = 10 };

struct strip {
    int rank, ranks;
    double cells[ROWS][COLUMNS_EACH];
};

static void step(struct strip *strip)
{
    for (int row = 1; row < ROWS - 1; row++)
        for (int column = 0; column < COLUMNS_EACH; column++)
            strip->cells[row][column] +=
                0.25 * (strip->cells[row - 1][column] + strip->cells[row + 1][column] -
                        2 * strip->cells[row][column]);
}

static void write_row_by_row(MPI_File file, MPI_Offset start, const struct strip *strip)
{
    for (MPI_Offset row = 0; row < ROWS; row++) {
        MPI_Offset at = start + (row * strip->ranks + strip->rank) * sizeof strip->cells[0];

        MPI_File_write_at(file, at, strip->cells[row], COLUMNS_EACH, MPI_DOUBLE, MPI_STATUS_IGNORE);
    }
}

static void write_collectively(MPI_File file, MPI_Offset start, const struct strip *strip)
{
    MPI_Datatype rows;

    MPI_Type_vector(ROWS, COLUMNS_EACH, COLUMNS_EACH * strip->ranks, MPI_DOUBLE, &rows);
    MPI_Type_commit(&rows);
    MPI_File_set_view(file, start + strip->rank * sizeof strip->cells[0], MPI_DOUBLE, rows,
                      "native", MPI_INFO_NULL);
    MPI_File_write_all(file, strip->cells, ROWS * COLUMNS_EACH, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_Type_free(&rows);
}

int main(int argc, char **argv)
{
    static struct strip strip;
    bool collective = argc > 1 && strcmp(argv[1], "--collective") == 0;
    const char *path = argc > 1 + collective ? argv[1 + collective] : "checkpoint.dat";
    MPI_File file;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &strip.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &strip.ranks);
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS_EACH; column++)
            strip.cells[row][column] = 1 + (row + column + strip.rank) % 100;

    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (MPI_Offset checkpoint = 0; checkpoint < CHECKPOINTS; checkpoint++) {
        MPI_Offset start = checkpoint * strip.ranks * sizeof strip.cells;

        for (int i = 0; i < STEPS_BETWEEN; i++)
            step(&strip);
        if (collective)
            write_collectively(file, start, &strip);
        else
            write_row_by_row(file, start, &strip);
    }
    MPI_File_close(&file);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
