/* api.h - the public headers, with what they declare exported from the library. */
#pragma once
#include <mpi.h>

#pragma GCC visibility push(default)
#include "mpe.h"

/* Logs every MPI call from now on. -llmpe calls it, and ParallelIO's configure looks for it. */
void MPE_Init_mpi_core(void);
#pragma GCC visibility pop

#undef MPE_Describe_event
