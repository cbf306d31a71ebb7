/* output.h - the trace of a program that `sonde run` did not start. Callers hold the log's lock.
 *
 * MPE names a log at its end. So that a killed program leaves one too, recording starts in
 * PROGRAM.sonde, and each rank moves its own file once the name is known. */
#pragma once
#include <stdbool.h>

/* Starts the recorder without the layers `left_out`. False if it runs already, or cannot. */
bool output_start(unsigned left_out);
/* Only rank 0 says where the trace is. Without this call, the launcher's word is taken. */
void output_set_rank(int rank);
/* Moves the trace to NAME.sonde if it can, and says where it is. */
void output_finish(const char *name);
/* Where the trace is, whoever started it; empty if there is none. */
const char *output_path(void);
