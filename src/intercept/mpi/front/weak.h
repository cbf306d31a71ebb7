/* weak.h - keeps the front's symbols from passing for functions that the MPI library lacks.
 *
 * The front exports the functions of every MPI that it was built for. A program such as mpi4py
 * tests a weak reference to learn whether the library has one, and would find the front's. */
#pragma once
#include <stdbool.h>

/* Sets those weak references to the front for which `exists` is false back to NULL, as they are
 * without Sonde. Returns at once if no module was loaded since the last call. For one thread at a
 * time. */
void weak_references_clear(bool (*exists)(const char *name));
