/* engine.h - Sonde's MPI-IO engine, as the MPI back end sees it.
 *
 * The engine replaces entries of the back end's table of real functions. The program keeps the
 * library's own file handle; for a file that the engine does not serve, a replacement calls the
 * library's function. Other MPI and libc functions are called by name, so they are recorded. */
#pragma once

/* Call once for each function that the library has, before the first MPI call is forwarded.
 * `name` is its MPI_ name, such as "MPI_File_open", and `real` the library's own function.
 * Returns the engine's replacement, which has the same signature, or `real`. */
void *engine_override(const char *name, void *real);
