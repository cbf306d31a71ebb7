/* selection.h - the options --ranks, --from, --to, --layer, --path and --name. */
#pragma once
#include <argp.h>

#include "analyze/selection.h"

/* An argp child that fills the struct selection given as its child input, which starts out as
 * SELECTION_ALL. */
extern const struct argp selection_argp;
