#include "view/index/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct cache {
    GPtrArray *folders; /* by preference */
    char *fingerprint;
    const struct run *run;
    mode_t mode; /* of a new file: nobody may read the index who may not read the trace */
};

static void hash_file(GChecksum *checksum, struct cache *cache, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                       status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    g_checksum_update(checksum, (const guchar *)facts, sizeof facts);
    if (cache)
        cache->mode &= status.st_mode | S_IRUSR | S_IWUSR;
}

static void examine_trace(struct cache *cache, const struct run *run)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GDir) folder = g_dir_open(run->path, 0, NULL);
    int64_t facts[] = {run->started, run->duration, run->stored_bytes, run->processes->len};
    struct stat status;

    g_checksum_update(checksum, (const guchar *)facts, sizeof facts);
    hash_file(checksum, NULL, "/proc/self/exe");
    hash_file(checksum, cache, run->path);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(run->path, name, NULL);

        hash_file(checksum, cache, path);
    }
    if (folder && stat(run->path, &status) == 0)
        cache->mode &= (status.st_mode & (S_IXGRP | S_IXOTH)) << 2 | S_IRUSR | S_IWUSR;
    cache->fingerprint = g_strdup(g_checksum_get_string(checksum));
}

struct cache *cache_open(const struct run *run, bool keep)
{
    struct cache *cache = g_new0(struct cache, 1);
    g_autofree char *trace = g_canonicalize_filename(run->path, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, trace, -1);

    cache->folders = g_ptr_array_new_with_free_func(g_free);
    cache->run = run;
    cache->mode = 0644;
    examine_trace(cache, run);
    if (keep && !run->running) {
        g_ptr_array_add(cache->folders, g_strconcat(trace, ".view", NULL));
        g_ptr_array_add(cache->folders,
                        g_build_filename(g_get_user_cache_dir(), "sonde", "view", hash, NULL));
    }
    return cache;
}

void cache_close(struct cache *cache)
{
    g_ptr_array_unref(cache->folders);
    g_free(cache->fingerprint);
    g_free(cache);
}

static bool is_own(int fd, mode_t type)
{
    struct stat status;

    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & S_IFMT) == type;
}

/* -1 unless it is of that type, the user's own, and no link. */
static int open_own(int folder, const char *name, mode_t type)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (fd < 0 || is_own(fd, type))
        return fd;
    close(fd);
    return -1;
}

static char *file_name(const struct cache *cache, const char *name)
{
    return g_strdup_printf("%s.%d", name, cache->run->number);
}

struct archive *cache_load(const struct cache *cache, const char *name)
{
    g_autofree char *file = file_name(cache, name);
    struct archive *archive = NULL;

    for (guint i = 0; i < cache->folders->len && !archive; i++) {
        int folder = open_own(AT_FDCWD, cache->folders->pdata[i], S_IFDIR);

        if (folder < 0)
            continue;
        int fd = open_own(folder, file, S_IFREG);
        archive = fd < 0 ? NULL : archive_load(fd, cache->fingerprint);
        close(folder);
    }
    return archive;
}

void cache_discard(const struct cache *cache, const char *name)
{
    g_autofree char *file = file_name(cache, name);

    for (guint i = 0; i < cache->folders->len; i++) {
        int folder = open_own(AT_FDCWD, cache->folders->pdata[i], S_IFDIR);

        if (folder >= 0) {
            unlinkat(folder, file, 0);
            close(folder);
        }
    }
}

static struct archive *fill_archive(const struct cache *cache, int fd, archive_filler *fill,
                                    GError **error)
{
    struct archive *archive = archive_new(fd);

    fill(archive, cache->run);
    if (archive_finish(archive, cache->fingerprint, error))
        return archive;
    archive_free(archive);
    return NULL;
}

/* The file is written under its final name, since an archive is invalid until its last byte is
 * there. So an interrupted build leaves nothing that the next one does not replace. */
static struct archive *build_in(const struct cache *cache, const char *path, const char *file,
                                archive_filler *fill)
{
    g_mkdir_with_parents(path, 0755);
    int folder = open_own(AT_FDCWD, path, S_IFDIR);

    if (folder < 0)
        return NULL;
    unlinkat(folder, file, 0);
    int fd = openat(folder, file, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, cache->mode);
    struct archive *archive = fd < 0 ? NULL : fill_archive(cache, fd, fill, NULL);
    if (fd >= 0 && !archive)
        unlinkat(folder, file, 0);
    close(folder);
    return archive;
}

struct archive *cache_build(const struct cache *cache, const char *name, archive_filler *fill,
                            GError **error)
{
    g_autofree char *file = file_name(cache, name);
    g_autofree char *temporary = NULL;
    struct archive *archive = NULL;

    for (guint i = 0; i < cache->folders->len && !archive; i++)
        archive = build_in(cache, cache->folders->pdata[i], file, fill);
    if (archive)
        return archive;
    int fd = g_file_open_tmp("sonde-view-XXXXXX", &temporary, error);
    if (fd >= 0) {
        unlink(temporary);
        archive = fill_archive(cache, fd, fill, error);
    }
    g_prefix_error(error, "cannot write the index in %s: ", g_get_tmp_dir());
    return archive;
}
