/* archive.h - a file of compressed, checksummed chunks, each filed under a key and a range of time.
 *
 * It is written once, by any number of threads, and then read by any number. */
#pragma once
#include <jansson.h>
#include <stdint.h>

#include "util/error.h"

struct chunk {
    uint64_t key;
    int64_t first, last; /* the earliest and the latest start of what it holds */
    int64_t end;         /* the latest end */
    uint32_t count;      /* of items */
    uint32_t shift;      /* its resolution is 2^shift nanoseconds */
    /* The archive's own. */
    uint64_t offset;
    uint32_t size, raw_size;
};

struct chunks {
    const struct chunk *items;
    size_t count;
};

/* Both take over the descriptor. archive_load gives NULL unless the file is a whole archive that
 * was finished with this fingerprint. */
struct archive *archive_new(int fd);
struct archive *archive_load(int fd, const char *fingerprint);
void archive_free(struct archive *archive);

void archive_add(struct archive *archive, struct chunk chunk, const GString *data);
/* A document is the only chunk of its key. The second takes over the JSON. */
void archive_add_document(struct archive *archive, uint64_t key, const GString *data);
void archive_add_json(struct archive *archive, uint64_t key, json_t *json);
/* Reports the first write that failed, if any. Otherwise the archive can be read from now on. */
bool archive_finish(struct archive *archive, const char *fingerprint, GError **error);

/* The chunks of a key, in the order in which they were added. */
struct chunks archive_find(const struct archive *archive, uint64_t key);
/* To be freed. What is missing or damaged reads as empty, and marks the archive as damaged. */
GString *archive_read(struct archive *archive, const struct chunk *chunk);
GString *archive_read_document(struct archive *archive, uint64_t key);
bool archive_is_damaged(const struct archive *archive);

/* Compact JSON, to be freed. Takes over `json`. */
GString *json_to_string(json_t *json);
