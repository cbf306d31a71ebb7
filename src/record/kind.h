/* kind.h - puts a kind of call into the trace when it is first used, by sonde_rec_kind. */
#pragma once
#include "record/record.h"

/* The operation of the kind with this id. It searches, so it is not for the common path. */
enum op kind_op(int64_t id);
