/* expect.h - lets a program say what its trace must hold; expectations.py checks that.
 *
 * A line is a function's name, its fields as key=value, and each note of a started or finished
 * request in braces. A function that is named once must be named for each of its calls. */
#pragma once
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define NO_STATUS MPI_STATUS_IGNORE
#define NO_STATUSES MPI_STATUSES_IGNORE

/* Arguments that MPI lets a rank leave undefined. */
#define BAD_TYPE ((MPI_Datatype)16)
#define BAD_LIST ((int *)16)

static FILE *expected;
static int rank, size;
static int out[4096], in[4096];

/* Makes a call, and expects it with these fields. */
#define EXPECT(call, ...)                                                      \
    do {                                                                       \
        call;                                                                  \
        fprintf(expected, "%.*s ", (int)__builtin_strcspn(#call, "("), #call); \
        fprintf(expected, " " __VA_ARGS__);                                    \
        fputc('\n', expected);                                                 \
    } while (0)

/* Polls until `flag` is set. Only the successful poll is expected. */
#define EXPECT_POLL(call, flag, ...) EXPECT(call; while (!(flag)) call, __VA_ARGS__)

static inline void expect_start(MPI_Comm comm)
{
    char name[32];

    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    snprintf(name, sizeof name, "expected.%d", rank);
    expected = fopen(name, "w");
    (void)out;
    (void)in;
}
