/* mpe.h - the MPE library's interface, as Sonde provides it. Compile with mpecc. */
#ifndef MPE_INCLUDED
#define MPE_INCLUDED

#include "mpe_log.h"
#include "mpe_misc.h"

#endif
