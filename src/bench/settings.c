#include "bench/settings.h"

#include <stddef.h>

const struct axis_names axis_names[AXES] = {
    [AXIS_OP] = {"op", {"write", "read", "create", "open", "close", "delete"}},
    [AXIS_API] = {"api", {"posix", "mpi"}},
    [AXIS_PATTERN] = {"pattern", {"local", "separate", "segmented", "strided", "noncontiguous"}},
    [AXIS_ACCESS] = {"access", {"independent", "collective"}},
    [AXIS_POINTER] = {"pointer", {"explicit", "individual", "shared"}},
    [AXIS_MODE] = {"mode", {"blocking", "nonblocking"}},
    [AXIS_FILE] = {"file", {"existing", "new"}},
    [AXIS_CACHE] = {"cache", {"cold", "warm"}},
};

const char *const start_names[] = {"auto", "window", "barrier", "none", NULL};

const struct settings default_settings = {
    .piece_bytes = 4 * KIB,
    .buffer_bytes = 64 * MIB,
    .alignment = 4 * KIB,
    .sync = true,
    .cycle = true,
    .fewest_repetitions = 10,
    .most_repetitions = 1000,
    .relative_error = 0.03,
    .seconds = 20,
};

bool settings_want_profile(const struct settings *settings)
{
    for (int axis = 0; axis < AXES; axis++) {
        if (settings->chosen[axis])
            return false;
    }
    return !settings->size_count && !settings->requests && !settings->file_bytes;
}
