/* misc.c - the functions of mpe_misc.h. Their MPI calls count as the program's own. */
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "mpe/api.h"
#include "mpe/ranks.h"

enum { TAG_TURN, TAG_DONE };

static int sequence_key = MPI_KEYVAL_INVALID, tags_key = MPI_KEYVAL_INVALID;

static int free_duplicate(MPI_Comm comm, int key, void *duplicate, void *state)
{
    int finalized;

    (void)comm, (void)key, (void)state;
    /* Open MPI deletes the world's attributes when it no longer takes calls. */
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Comm_free(duplicate);
    free(duplicate);
    return MPI_SUCCESS;
}

/* Turns are passed on a duplicate, so that the program's receives cannot take them. */
static MPI_Comm sequence_comm(MPI_Comm comm, int *rank, int *size)
{
    MPI_Comm *duplicate;
    int found;

    MPI_Comm_rank(comm, rank);
    MPI_Comm_size(comm, size);
    if (sequence_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &sequence_key, NULL);
    MPI_Comm_get_attr(comm, sequence_key, &duplicate, &found);
    if (!found) {
        if (!(duplicate = malloc(sizeof(MPI_Comm))))
            return comm;
        MPI_Comm_dup(comm, duplicate);
        MPI_Comm_set_attr(comm, sequence_key, duplicate);
    }
    return *duplicate;
}

void MPE_Seq_begin(MPI_Comm comm, int at_once)
{
    int rank, size, step = at_once > 1 ? at_once : 1;

    comm = sequence_comm(comm, &rank, &size);
    if (rank >= step)
        MPI_Recv(NULL, 0, MPI_INT, rank - step, TAG_TURN, comm, MPI_STATUS_IGNORE);
}

/* Rank 0 waits for the last ranks, so that the next sequence cannot overlap this one. */
void MPE_Seq_end(MPI_Comm comm, int at_once)
{
    int rank, size, step = at_once > 1 ? at_once : 1;

    comm = sequence_comm(comm, &rank, &size);
    if (rank < size - step)
        MPI_Send(NULL, 0, MPI_INT, rank + step, TAG_TURN, comm);
    else if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, TAG_DONE, comm);
    for (int last = size - 1; rank == 0 && last > 0 && last >= size - step; last--)
        MPI_Recv(NULL, 0, MPI_INT, last, TAG_DONE, comm, MPI_STATUS_IGNORE);
}

int MPE_Decomp1d(int n, int size, int rank, int *first, int *last)
{
    if (size < 1 || rank < 0 || rank >= size)
        return MPI_ERR_ARG;
    int each = n / size, extra = n % size;

    *first = rank * each + (rank < extra ? rank : extra) + 1;
    *last = *first + each + (rank < extra) - 1;
    return MPI_SUCCESS;
}

void MPE_Comm_global_rank(MPI_Comm comm, int rank, int *world_rank)
{
    *world_rank = ranks_in_world(comm, rank);
}

void MPE_GetHostName(char *name, int length)
{
    struct utsname system;

    uname(&system);
    snprintf(name, length > 0 ? (size_t)length : 0, "%s", system.nodename);
}

void MPE_IO_Stdout_to_file(const char *name, int mode)
{
    const char *mark = strstr(name, "%d");
    char path[PATH_MAX];
    int rank = 0;

    if (mark && ranks_available())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (mark)
        snprintf(path, sizeof path, "%.*s%d%s", (int)(mark - name), name, rank, mark + 2);
    int fd = open(mark ? path : name, O_WRONLY | O_CREAT | O_APPEND, mode);
    if (fd < 0) {
        perror(mark ? path : name);
    } else if (fd != STDOUT_FILENO) {
        fflush(stdout);
        dup2(fd, STDOUT_FILENO);
        close(fd);
    }
}

/* Tags are handed out downwards. A private communicator's attribute is the lowest one in use. */
static bool lowest_tag(MPI_Comm comm, intptr_t *lowest)
{
    int found = 0;

    if (tags_key != MPI_KEYVAL_INVALID)
        MPI_Comm_get_attr(comm, tags_key, lowest, &found);
    return found;
}

int MPE_GetTags(MPI_Comm comm, int count, MPI_Comm *private_comm, int *first)
{
    intptr_t lowest;
    int *highest, found;

    if (tags_key == MPI_KEYVAL_INVALID)
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &tags_key, NULL);
    bool is_private = lowest_tag(comm, &lowest);
    if (!is_private) {
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &highest, &found);
        lowest = *highest;
    }
    if (count < 0 || count > lowest)
        return MPI_ERR_INTERN;
    *private_comm = comm;
    int code = is_private ? MPI_SUCCESS : MPI_Comm_dup(comm, private_comm);
    *first = (int)(lowest - count);
    return code ? code : MPI_Comm_set_attr(*private_comm, tags_key, (void *)(lowest - count));
}

/* Only the tags that were reserved last can be used again. */
int MPE_ReturnTags(MPI_Comm private_comm, int first, int count)
{
    intptr_t lowest;

    if (!lowest_tag(private_comm, &lowest))
        return MPI_ERR_OTHER;
    if (lowest != first)
        return MPI_SUCCESS;
    return MPI_Comm_set_attr(private_comm, tags_key, (void *)(lowest + count));
}

int MPE_TagsEnd(void)
{
    return tags_key == MPI_KEYVAL_INVALID ? MPI_SUCCESS : MPI_Comm_free_keyval(&tags_key);
}
