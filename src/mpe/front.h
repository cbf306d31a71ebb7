/* front.h - what a program must call for the linker to keep the library of front.c. */
#pragma once
#include "record/record.h"

REC_EXPORT void sonde_mpe_load_front(void);
