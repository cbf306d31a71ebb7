/* identity.h - the block that says which process a file is of, and of which run. */
#pragma once
#include "record/clock.h"

/* A number that no other process image has. */
uint64_t identity_draw(struct anchor now);
/* `forked_from` is the process whose definitions this one inherits, or 0. Needs the lock. */
bool identity_write(struct anchor start, uint64_t forked_from);
