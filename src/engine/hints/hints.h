/* hints.h - the settings of one file, and their text forms. Knows nothing of MPI. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum choice { CHOICE_AUTOMATIC, CHOICE_ENABLE, CHOICE_DISABLE };
enum { HINT_VALUE_SIZE = 1025 };

/* Arrays are indexed by enum direction. */
struct hints {
    int64_t cb_buffer_size;
    int64_t cb_nodes; /* 0 until the aggregators are chosen, unless given */
    int64_t striping_unit;
    int64_t sieve_buffer_size[2];
    int64_t two_phase[2];    /* enum choice */
    int64_t sieving[2];      /* enum choice */
    int64_t only_collective; /* a promise, which turns two-phase access on */
    char cb_config_list[HINT_VALUE_SIZE];
};

/* `block_size` is the file system's preferred unit of access. */
struct hints hints_default(int64_t block_size);

/* The known keys, by index from 0; null past the last. */
const char *hint_key(int index);
/* Whether the hint can change after the file is opened. */
bool hint_is_adjustable(int index);
void hint_get(const struct hints *hints, int index, char value[HINT_VALUE_SIZE]);
/* Ignores a value that is not valid, as MPI does. */
void hint_set(struct hints *hints, int index, const char *value);

/* Applies a file in the format of ROMIO_HINTS. Overwrites `text`. */
void hints_apply_file(struct hints *hints, char *text);

/* How many aggregators a cb_config_list allows on `host`; -1 if the list is malformed. */
int64_t config_list_quota(const char *list, const char *host);
