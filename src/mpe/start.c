/* start.c - what -llmpe puts into a program. */
#include "mpe/front.h"

void MPE_Init_mpi_core(void);

__attribute__((constructor)) static void start_logging(void)
{
    sonde_mpe_load_front();
    MPE_Init_mpi_core();
}
