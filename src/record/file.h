/* file.h - the process's trace file: sealed blocks are appended to it, and live ones mapped from
 * it. Call everything here with the lock held. */
#pragma once
#include "format/block.h"

/* Creates the file for the process `id`, with its pulse block. On failure errno says why. */
bool file_create(uint64_t id);
/* Removes what a start that failed has made, and leaves an empty file that tells readers so. */
void file_give_up(void);
/* Renames it into another folder, unless that has a file of its name. */
bool file_move(const char *directory);
/* Drops what a forked child inherited. */
void file_forget(void);

/* Appends a sealed block. On failure it warns, and leaves the file as it was. */
bool file_append(struct block_header header, const void *payload, size_t size);
/* A live block with room for `capacity` bytes, all of them allocated, so that a store can never
 * raise a signal. On failure it warns and returns NULL. */
struct live *file_map(enum block_type type, uint32_t stream, size_t capacity);

uint64_t file_size(void);
/* The node-local file that holds the live blocks, or "" if they are in the trace file. */
const char *file_local_path(void);
/* Copies node-local live blocks into the trace file, and `for_good` removes their file. */
void file_collect(bool for_good);
