/* file.h - one rank's file, through POSIX or MPI-IO. Every call is checked, and a failure goes to
 * team_fail. Through MPI-IO, the calls on a shared file are collective. */
#pragma once
#include "bench/layout.h"
#include "bench/measure/team.h"

enum { MOST_IN_FLIGHT = 8 };

enum opening { OPEN_TO_READ, OPEN_TO_WRITE, OPEN_NEW };

struct file {
    const struct file_api *api;
    const struct measurement *row;
    const struct settings *settings;
    struct team team; /* the ranks that use this file */
    char name[48];    /* in the working directory, which is the scratch folder */
    struct layout layout;
    bool writing;
    int64_t pointer; /* where the individual file pointer stands */

    int descriptor;

    MPI_File handle;
    MPI_Info hints;
    int depth; /* how many nonblocking calls may be in flight */
    int64_t started;
    MPI_Request requests[MOST_IN_FLIGHT];
    int request_bytes[MOST_IN_FLIGHT];
};

struct file_api {
    void (*open)(struct file *file, enum opening opening);
    /* Readies an open file for the moves of its layout. */
    void (*arrange)(struct file *file);
    /* Reads or writes `part` of the rank's stream. `data` is in use until `depth` further moves
     * have begun, or until `wait`. */
    void (*move)(struct file *file, struct extent part, char *data);
    void (*wait)(struct file *file);
    void (*sync)(struct file *file);
    void (*close)(struct file *file);
    void (*remove)(struct file *file);
};

extern const struct file_api posix_api, mpi_api;

/* Describes the row's file for this rank of `team`; creates nothing. */
struct file file_make(const struct measurement *row, const struct settings *settings,
                      const struct team *team);
void file_release(struct file *file);

/* The rest is collective over the file's ranks, and never timed. */

/* Makes the file, empty or with `reserved_bytes` allocated. */
void file_create(struct file *file, int64_t reserved_bytes);
/* Removes the file if it is there. */
void file_discard(struct file *file);
/* Drops the file from this host's page cache. False if it stays there, as on tmpfs. */
bool file_evict(struct file *file);
