#include "bench/measure/site.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "bench/layout.h"
#include "util/text.h"

enum { LARGEST_DIRECT_BLOCK = 65536 };

struct site site_survey(const struct team *world)
{
    MPI_Comm comm;
    cpu_set_t cores;

    MPI_Comm_split_type(world->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    struct team host = team_of(comm);
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        memset(&cores, 0xff, sizeof cores); /* there are more than the set can hold */
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, host.comm);
    MPI_Comm_free(&comm);

    struct site site = {host.rank == 0, team_any(world, host.size > CPU_COUNT(&cores))};
    MPI_Allreduce(MPI_IN_PLACE, &site.hosts, 1, MPI_INT, MPI_SUM, world->comm);
    return site;
}

static void check_space(const struct settings *settings, const GArray *plan, const char *directory)
{
    double largest_file = 0, needed = 0;
    struct statvfs volume;
    struct rlimit limit;

    for (guint i = 0; i < plan->len; i++) {
        const struct measurement *row = &g_array_index(plan, struct measurement, i);

        if (!measurement_moves_data(row))
            continue;
        struct layout layout = layout_make(row, settings, 0);
        double bytes = layout_file_bytes(&layout, row->ranks);
        largest_file = MAX(largest_file, bytes);
        needed = MAX(needed, measurement_shares_file(row) ? bytes : bytes * row->ranks);
    }
    /* A file system that keeps no count of its blocks says that it has none. */
    if (statvfs(".", &volume) == 0 && volume.f_blocks > 0) {
        double available = (double)volume.f_bavail * volume.f_frsize;

        if (needed > available)
            team_fail("too little space in %s: %s is needed and %s is free; see --size, --requests "
                      "and --file-size",
                      directory, text_bytes(needed).text, text_bytes(available).text);
    }
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && largest_file > (double)limit.rlim_cur)
        team_fail("a file of %s is too large for the file size limit of %s (ulimit -f)",
                  text_bytes(largest_file).text, text_bytes(limit.rlim_cur).text);
}

/* The smallest unit in which a direct write succeeds; 0, with errno set, if none does. */
static int64_t find_direct_block(void)
{
    static _Alignas(LARGEST_DIRECT_BLOCK) char zeros[LARGEST_DIRECT_BLOCK];
    int descriptor = open("probe", O_WRONLY | O_CREAT | O_EXCL | O_DIRECT, 0600);
    int64_t found = 0;

    for (int64_t block = SMALLEST_DIRECT_BLOCK;
         descriptor >= 0 && !found && block <= LARGEST_DIRECT_BLOCK; block *= 2) {
        if (pwrite(descriptor, zeros, block, block) == block)
            found = block;
    }
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    unlink("probe");
    errno = cause;
    return found;
}

static void check_direct(const struct settings *settings, const GArray *plan, const char *directory)
{
    g_autoptr(GError) error = NULL;
    bool needed = false;

    for (guint i = 0; i < plan->len; i++)
        needed |= g_array_index(plan, struct measurement, i).direct;
    if (!needed)
        return;
    int64_t block = find_direct_block();
    if (!block && errno == EINVAL)
        team_fail("the file system of %s does not support O_DIRECT; leave out --direct", directory);
    else if (!block)
        team_fail("cannot write in %s with O_DIRECT: %s", directory, g_strerror(errno));
    else if (!plan_check_alignment(plan, settings, block, &error))
        team_fail("%s in %s", error->message, directory);
}

bool site_enter(const struct team *world, const struct settings *settings, const GArray *plan)
{
    g_autofree char *directory = g_path_get_dirname(settings->scratch);

    /* Short relative names also keep MPI-IO from taking a colon in the path for a driver's name. */
    if (chdir(settings->scratch) != 0) {
        team_fail("rank %d on %s cannot reach rank 0's files in %s (%s); all ranks must share it",
                  world->rank, g_get_host_name(), directory, g_strerror(errno));
    } else if (world->rank == 0) {
        check_space(settings, plan, directory);
        check_direct(settings, plan, directory);
    }
    return team_agree(world);
}

static json_t *describe_file_system(const char *scratch)
{
    FILE *mounts = setmntent("/proc/self/mounts", "r");
    json_t *found = json_null();
    const struct mntent *mount;

    /* A later mount hides an earlier one, so the last that holds the folder is in use. */
    while (mounts && (mount = getmntent(mounts))) {
        size_t length = strcmp(mount->mnt_dir, "/") == 0 ? 0 : strlen(mount->mnt_dir);

        if (strncmp(scratch, mount->mnt_dir, length) != 0 || scratch[length] != '/')
            continue;
        json_decref(found);
        found = json_pack("{so so so so}", "type", text_json(mount->mnt_type), "mount",
                          text_json(mount->mnt_dir), "source", text_json(mount->mnt_fsname),
                          "options", text_json(mount->mnt_opts));
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

static json_t *describe_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    g_autoptr(GRegex) filler = g_regex_new("(\\s|Version:)+", 0, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(filler, version, -1, 0, " ", 0, NULL);
    return text_json(name);
}

json_t *site_describe(const struct site *site, const struct team *world,
                      const struct settings *settings)
{
    g_autofree char *directory = g_path_get_dirname(settings->scratch);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%FT%TZ");

    return json_pack("{ss so si si so so so}", "date", date, "host", text_json(g_get_host_name()),
                     "hosts", site->hosts, "ranks", world->size, "directory", text_json(directory),
                     "filesystem", describe_file_system(settings->scratch), "mpi",
                     describe_library());
}
