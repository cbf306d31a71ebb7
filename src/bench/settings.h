/* settings.h - what the user asked for. It holds no pointers, so it travels as bytes from
 * `sonde bench` to the measuring program, and from rank 0 to the others. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

/* The ways in which measurements differ. Each has an option, and a field in the results. */
enum axis {
    AXIS_OP,
    AXIS_API,
    AXIS_PATTERN,
    AXIS_ACCESS,
    AXIS_POINTER,
    AXIS_MODE,
    AXIS_FILE,
    AXIS_CACHE,
    AXES
};

enum { OP_WRITE, OP_READ, OP_CREATE, OP_OPEN, OP_CLOSE, OP_DELETE };
enum { API_POSIX, API_MPI };
enum { PATTERN_LOCAL, PATTERN_SEPARATE, PATTERN_SEGMENTED, PATTERN_STRIDED, PATTERN_NONCONTIGUOUS };
enum { ACCESS_INDEPENDENT, ACCESS_COLLECTIVE };
enum { POINTER_EXPLICIT, POINTER_INDIVIDUAL, POINTER_SHARED };
enum { MODE_BLOCKING, MODE_NONBLOCKING };
enum { FILE_EXISTING, FILE_NEW };
enum { CACHE_COLD, CACHE_WARM };

struct axis_names {
    const char *name;
    const char *values[7]; /* ends in NULL */
};

extern const struct axis_names axis_names[AXES];

enum start { START_AUTO, START_WINDOW, START_BARRIER, START_NONE };
extern const char *const start_names[];

enum { MOST_SIZES = 256, MOST_HINTS = 32, LONGEST_HINT_KEY = 35, LONGEST_HINT_VALUE = 255 };

struct hint {
    char key[LONGEST_HINT_KEY + 1], value[LONGEST_HINT_VALUE + 1];
};

struct settings {
    unsigned chosen[AXES]; /* a bit per value; none means the default */
    int64_t sizes[MOST_SIZES];
    int size_count;
    int64_t requests, file_bytes; /* per rank and repetition; 0 unless given */
    int64_t piece_bytes, buffer_bytes, alignment;
    bool direct, sync, preallocate, cycle;
    struct hint hints[MOST_HINTS];
    int hint_count;

    enum start start;
    int fewest_repetitions, most_repetitions;
    double relative_error, seconds;

    char scratch[PATH_MAX]; /* the run's own folder; empty if the run is called off */
};

extern const struct settings default_settings;

/* True if nothing narrows the measurements, which are then the standard profile. */
bool settings_want_profile(const struct settings *settings);
