/* start.c - what -llmpe puts into a program. It uses the front library directly, so that the linker
 * keeps that library, and ahead of MPI's and libc. */
#include "record/record.h"

void MPE_Init_mpi_core(void);

__attribute__((constructor)) static void start_logging(void)
{
    sonde_rec_active();
    MPE_Init_mpi_core();
}
