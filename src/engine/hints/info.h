/* info.h - where hints come from, and how they are shown. */
#pragma once
#include <mpi.h>

#include "engine/hints/hints.h"

/* Applies the file that ROMIO_HINTS names, or else the system's, if there is one. */
void hints_load_file(struct hints *hints);
/* Applies the program's hints. Returns whether that changed anything. */
bool hints_apply_info(struct hints *hints, MPI_Info info, bool opening);
int hints_show(const struct hints *hints, MPI_Info info);
