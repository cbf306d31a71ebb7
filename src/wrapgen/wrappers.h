/* wrappers.h - turns the collected text and layers into the output. */
#pragma once
#include "wrapgen/expansion.h"

/* Whether a layer's pieces hold a {{callfn}}. */
bool layer_calls(const GArray *pieces);
/* The output, or NULL. The caller frees it. */
char *wrappers_write(struct expansion *expansion, const GArray *pieces, GError **error);
