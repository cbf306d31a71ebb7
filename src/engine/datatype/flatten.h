/* flatten.h - turns a datatype into a layout. */
#pragma once
#include <mpi.h>

#include "engine/layout/layout.h"

/* The layout of one element of `type`. Null if memory runs out, or if the type has a constructor
 * unknown to MPI 5 or is nested too deeply. */
struct layout *flatten(MPI_Datatype type);

int64_t extent_of(MPI_Datatype type);
int64_t size_of(MPI_Datatype type);
