#include "read/pack.h"

#include <zstd.h>

#include "read/private.h"
#include "util/progress.h"

enum { COMPRESSION_LEVEL = 5 };

struct packer {
    FILE *out;
    struct loader *loader;
    ZSTD_CCtx *zstd;
    uint8_t *sealed;
    struct pack_result *result;
};

static void pack_block(struct packer *packer, const struct block *block)
{
    g_autofree void *raw = loader_copy(packer->loader, block);

    packer->result->bytes_before += (int64_t)block_span(&block->header);
    if (!raw) {
        packer->result->damaged_blocks++;
        return;
    }
    size_t span = block_seal(packer->sealed, block->header, raw, block->header.raw_size,
                             (struct compressor *)packer->zstd);
    fwrite(packer->sealed, 1, span, packer->out);
    packer->result->bytes_after += (int64_t)span;
}

static void pack_process(struct packer *packer, struct store *store, struct stored_process *stored)
{
    /* Loading it brings in its node-local blocks. */
    struct process *process = process_load(store, stored, packer->loader);

    if (process && !process_has_ended(process))
        store_freeze(store, stored);
    process_free(process);
    for (guint i = 0; i < stored->blocks->len; i++)
        pack_block(packer, &g_array_index(stored->blocks, struct block, i));
}

bool pack_trace(const char *path, FILE *out, struct pack_result *result, GError **error)
{
    struct store *store = store_open(path, error);

    if (!store)
        return false;
    g_autoptr(GList) processes = g_hash_table_get_values(store->processes);
    g_autofree uint8_t *sealed = g_malloc(2 * (size_t)BLOCK_SIZE_MAX);
    struct packer packer = {out, loader_new(), ZSTD_createCCtx(), sealed, result};
    double done = 0;

    *result = (struct pack_result){0, 0, 0};
    ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    for (GList *item = processes; item && !ferror(out); item = item->next) {
        progress_show("packing", done++ / g_hash_table_size(store->processes));
        pack_process(&packer, store, item->data);
    }
    ZSTD_freeCCtx(packer.zstd);
    loader_free(packer.loader);
    store_close(store);
    return true;
}
