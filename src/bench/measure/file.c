#include "bench/measure/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/text.h"

struct file file_make(const struct measurement *row, const struct settings *settings,
                      const struct team *team)
{
    bool shared = measurement_shares_file(row);
    struct file file = {
        .api = measurement_is(row, AXIS_API, API_POSIX) ? &posix_api : &mpi_api,
        .row = row,
        .settings = settings,
        .team = shared ? *team : team_of(MPI_COMM_SELF),
        .descriptor = -1,
        .handle = MPI_FILE_NULL,
        .depth = 1,
    };

    /* Open MPI names a semaphore after the file, so the name must differ from other runs'. */
    snprintf(file.name, sizeof file.name, "%s.%d", strrchr(settings->scratch, '/') + 1,
             shared ? 0 : team->rank);
    if (measurement_moves_data(row))
        file.layout = layout_make(row, settings, team->rank);
    MPI_Info_create(&file.hints);
    for (int i = 0; i < settings->hint_count; i++)
        MPI_Info_set(file.hints, settings->hints[i].key, settings->hints[i].value);
    return file;
}

void file_release(struct file *file)
{
    MPI_Info_free(&file->hints);
}

/* The same file, for plain POSIX calls beside the measured ones. */
static struct file opened_aside(const struct file *file, enum opening opening)
{
    struct file aside = *file;

    posix_api.open(&aside, opening);
    return aside;
}

static void create_through_mpi(struct file *file)
{
    mpi_api.open(file, OPEN_NEW);
    if (team_agree(&file->team))
        mpi_api.close(file);
}

static void create_and_reserve(struct file *file, enum opening opening, int64_t bytes)
{
    struct file aside = opened_aside(file, opening);

    if (aside.descriptor < 0)
        return;
    int cause = bytes ? posix_fallocate(aside.descriptor, 0, bytes) : 0;
    if (cause)
        team_fail("cannot preallocate %s: %s", text_bytes(bytes).text, g_strerror(cause));
    /* Otherwise the measured sync would pay for the creation too. */
    posix_api.sync(&aside);
    posix_api.close(&aside);
}

void file_create(struct file *file, int64_t reserved_bytes)
{
    /* Hints such as the striping take effect only when MPI-IO creates the file. */
    if (file->api == &mpi_api)
        create_through_mpi(file);
    if (file->team.rank == 0 && !team_failure())
        create_and_reserve(file, file->api == &mpi_api ? OPEN_TO_WRITE : OPEN_NEW, reserved_bytes);
    team_agree(&file->team);
}

void file_discard(struct file *file)
{
    MPI_Barrier(file->team.comm);
    if (file->team.rank == 0 && unlink(file->name) != 0 && errno != ENOENT)
        team_fail("cannot remove a file: %s", g_strerror(errno));
    MPI_Barrier(file->team.comm);
}

/* Looks at the pages from this rank's first byte on. A file that cannot be mapped has none. */
static bool is_in_memory(const struct file *file)
{
    unsigned char states[1024];
    int64_t page = sysconf(_SC_PAGESIZE), resident = 0;
    int64_t start = layout_place(&file->layout, (struct extent){0, 1}).start / page * page;
    int64_t pages = CLAMP(file->layout.stream_bytes / page, 1, (int64_t)sizeof states);
    void *mapping = mmap(NULL, pages * page, PROT_READ, MAP_SHARED, file->descriptor, start);

    if (mapping == MAP_FAILED)
        return false;
    if (mincore(mapping, pages * page, states) == 0) {
        for (int64_t i = 0; i < pages; i++)
            resident += states[i] & 1;
    }
    munmap(mapping, pages * page);
    return resident > 0;
}

bool file_evict(struct file *file)
{
    enum { ATTEMPTS = 4, PAUSE_MICROSECONDS = 500 };
    struct file aside = opened_aside(file, OPEN_TO_READ);
    bool evicted = false;

    /* The kernel skips pages that are busy, as with read-ahead or another rank's eviction. */
    for (int attempt = 0; attempt < ATTEMPTS && !evicted; attempt++) {
        if (attempt > 0)
            usleep(PAUSE_MICROSECONDS * attempt);
        bool advised = posix_fadvise(aside.descriptor, 0, 0, POSIX_FADV_DONTNEED) == 0;
        MPI_Barrier(file->team.comm);
        evicted = !team_any(&file->team, !advised || is_in_memory(&aside));
    }
    posix_api.close(&aside);
    return evicted;
}
