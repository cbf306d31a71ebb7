/* independent.h - a read or write that one rank does alone. */
#pragma once
#include "engine/access/transfer.h"
#include "engine/hints/hints.h"
#include "engine/storage/storage.h"

/* Returns 0 or an errno value, and sets `*moved` to the transfer's own bytes that moved. If
 * `atomic`, no other atomic transfer sees or leaves a part of it. */
int independent_transfer(struct storage *storage, const struct hints *hints,
                         const struct transfer *transfer, bool atomic, int64_t *moved);
