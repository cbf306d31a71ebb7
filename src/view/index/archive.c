/* The layout: chunks, then their directory as one more chunk, then a trailer. Only the build that
 * wrote an archive reads it, so structures are stored as they are in memory. */
#include "view/index/archive.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum { FINGERPRINT_SIZE = 72, RAW_SIZE_MAX = 1 << 30 };

struct trailer {
    char fingerprint[FINGERPRINT_SIZE];
    struct chunk directory;
};

struct archive {
    int fd;
    uint64_t size;
    GString *directory; /* struct chunk */
    GMutex lock;
    int write_error, damaged;
};

static void free_compressor(void *context)
{
    ZSTD_freeCCtx(context);
}

static void free_decompressor(void *context)
{
    ZSTD_freeDCtx(context);
}

static ZSTD_CCtx *own_compressor(void)
{
    static GPrivate own = G_PRIVATE_INIT(free_compressor);

    if (!g_private_get(&own)) {
        ZSTD_CCtx *context = ZSTD_createCCtx();

        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
        g_private_set(&own, context);
    }
    return g_private_get(&own);
}

static ZSTD_DCtx *own_decompressor(void)
{
    static GPrivate own = G_PRIVATE_INIT(free_decompressor);

    if (!g_private_get(&own))
        g_private_set(&own, ZSTD_createDCtx());
    return g_private_get(&own);
}

struct archive *archive_new(int fd)
{
    struct archive *archive = g_new0(struct archive, 1);

    archive->fd = fd;
    archive->directory = g_string_new(NULL);
    g_mutex_init(&archive->lock);
    return archive;
}

void archive_free(struct archive *archive)
{
    if (!archive)
        return;
    close(archive->fd);
    g_string_free(archive->directory, true);
    g_mutex_clear(&archive->lock);
    g_free(archive);
}

/* With the lock held. */
static void append(struct archive *archive, const void *data, size_t size)
{
    for (size_t done = 0; done < size && !archive->write_error;) {
        ssize_t written = write(archive->fd, (const char *)data + done, size - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            archive->write_error = errno;
    }
    archive->size += size;
}

static void store(struct archive *archive, struct chunk *chunk, const GString *data)
{
    size_t room = ZSTD_compressBound(data->len);
    g_autofree char *stored = g_malloc(room);
    size_t size = ZSTD_compress2(own_compressor(), stored, room, data->str, data->len);
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&archive->lock);

    if (ZSTD_isError(size) || data->len > RAW_SIZE_MAX)
        archive->write_error = EFBIG;
    chunk->offset = archive->size;
    chunk->size = (uint32_t)size;
    chunk->raw_size = (uint32_t)data->len;
    append(archive, stored, size);
}

void archive_add(struct archive *archive, struct chunk chunk, const GString *data)
{
    store(archive, &chunk, data);
    g_mutex_lock(&archive->lock);
    g_string_append_len(archive->directory, (const char *)&chunk, sizeof chunk);
    g_mutex_unlock(&archive->lock);
}

void archive_add_document(struct archive *archive, uint64_t key, const GString *data)
{
    archive_add(archive, (struct chunk){.key = key}, data);
}

static int append_text(const char *text, size_t size, void *string)
{
    g_string_append_len(string, text, (gssize)size);
    return 0;
}

GString *json_to_string(json_t *json)
{
    GString *text = g_string_new(NULL);

    json_dump_callback(json, append_text, text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(json);
    return text;
}

void archive_add_json(struct archive *archive, uint64_t key, json_t *json)
{
    g_autoptr(GString) text = json_to_string(json);

    archive_add_document(archive, key, text);
}

static struct chunks all_chunks(const struct archive *archive)
{
    return (struct chunks){(const void *)archive->directory->str,
                           archive->directory->len / sizeof(struct chunk)};
}

static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = left, *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

bool archive_finish(struct archive *archive, const char *fingerprint, GError **error)
{
    struct trailer trailer = {0};

    qsort(archive->directory->str, all_chunks(archive).count, sizeof(struct chunk), compare_chunks);
    store(archive, &trailer.directory, archive->directory);
    g_strlcpy(trailer.fingerprint, fingerprint, sizeof trailer.fingerprint);
    append(archive, &trailer, sizeof trailer);
    return !archive->write_error || fail(error, "%s", g_strerror(archive->write_error));
}

struct archive *archive_load(int fd, const char *fingerprint)
{
    struct archive *archive = archive_new(fd);
    off_t size = lseek(fd, 0, SEEK_END);
    struct trailer trailer;

    if (size >= (off_t)sizeof trailer &&
        pread(fd, &trailer, sizeof trailer, size - (off_t)sizeof trailer) == sizeof trailer &&
        strncmp(trailer.fingerprint, fingerprint, sizeof trailer.fingerprint) == 0) {
        archive->size = (uint64_t)size;
        g_string_free(archive->directory, true);
        archive->directory = archive_read(archive, &trailer.directory);
        if (!archive_is_damaged(archive))
            return archive;
    }
    archive_free(archive);
    return NULL;
}

/* The place of the first chunk whose key is not below `key`. */
static size_t lower_bound(struct chunks chunks, uint64_t key)
{
    size_t low = 0;

    for (size_t high = chunks.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (chunks.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct chunks archive_find(const struct archive *archive, uint64_t key)
{
    struct chunks all = all_chunks(archive);
    size_t first = lower_bound(all, key);

    return (struct chunks){all.items + first, lower_bound(all, key + 1) - first};
}

static bool read_chunk(const struct archive *archive, const struct chunk *chunk, GString *data)
{
    if (chunk->size > archive->size || chunk->raw_size > RAW_SIZE_MAX)
        return false;
    g_autofree char *stored = g_malloc(chunk->size);
    if (pread(archive->fd, stored, chunk->size, (off_t)chunk->offset) != chunk->size ||
        ZSTD_getFrameContentSize(stored, chunk->size) != chunk->raw_size)
        return false;
    g_string_set_size(data, chunk->raw_size);
    return ZSTD_decompressDCtx(own_decompressor(), data->str, data->len, stored, chunk->size) ==
           data->len;
}

GString *archive_read(struct archive *archive, const struct chunk *chunk)
{
    GString *data = g_string_new(NULL);

    if (!chunk || !read_chunk(archive, chunk, data)) {
        g_atomic_int_set(&archive->damaged, true);
        g_string_truncate(data, 0);
    }
    return data;
}

GString *archive_read_document(struct archive *archive, uint64_t key)
{
    struct chunks found = archive_find(archive, key);

    return archive_read(archive, found.count ? found.items : NULL);
}

bool archive_is_damaged(const struct archive *archive)
{
    return g_atomic_int_get(&archive->damaged);
}
