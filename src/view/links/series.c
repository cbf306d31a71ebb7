#include "view/links/series.h"

#include "view/index/wire.h"

enum { CHUNK_BYTES = 16 << 10, BUFFERED_BYTES_MAX = 16 << 20, BUFFER_OVERHEAD = 256 };

struct buffer {
    struct chunk chunk; /* begins with the key */
    struct record_writer writer;
};

struct series {
    struct archive *archive;
    unsigned value_count;
    GHashTable *buffers;
    size_t buffered_bytes;
};

void record_write(struct record_writer *writer, const struct record *record)
{
    uint8_t encoded[(2 + RECORD_VALUES_MAX) * VARINT_MAX];
    uint8_t *at = put_signed(encoded, wrapping_subtract(record->start, writer->previous_start));

    at = put_signed(at, wrapping_subtract(record->end, record->start));
    for (unsigned i = 0; i < writer->value_count; i++)
        at = put_varint(at, record->values[i]);
    wire_add_encoded(writer->out, encoded, at);
    writer->previous_start = record->start;
}

struct series *series_new(struct archive *archive, unsigned value_count)
{
    struct series series = {archive, value_count, g_hash_table_new(g_int64_hash, g_int64_equal), 0};

    return g_memdup2(&series, sizeof series);
}

/* Writes the buffer and frees it. Has the form of a GHRFunc. */
static gboolean flush(void *key, void *value, void *data)
{
    struct series *series = data;
    struct buffer *buffer = value;

    (void)key;
    archive_add(series->archive, buffer->chunk, buffer->writer.out);
    series->buffered_bytes -= buffer->writer.out->len + BUFFER_OVERHEAD;
    g_string_free(buffer->writer.out, true);
    g_free(buffer);
    return true;
}

static struct buffer *start_buffer(struct series *series, uint64_t key)
{
    struct buffer *buffer = g_new(struct buffer, 1);

    *buffer = (struct buffer){{.key = key, .first = INT64_MAX, .end = INT64_MIN},
                              {g_string_new(NULL), series->value_count, 0}};
    g_hash_table_add(series->buffers, buffer);
    series->buffered_bytes += BUFFER_OVERHEAD;
    return buffer;
}

void series_add(struct series *series, uint64_t key, const struct record *record)
{
    struct buffer *buffer = g_hash_table_lookup(series->buffers, &key);

    if (!buffer)
        buffer = start_buffer(series, key);
    size_t before = buffer->writer.out->len;
    record_write(&buffer->writer, record);
    series->buffered_bytes += buffer->writer.out->len - before;
    buffer->chunk.first = MIN(buffer->chunk.first, MIN(record->start, record->end));
    buffer->chunk.end = MAX(buffer->chunk.end, MAX(record->start, record->end));
    buffer->chunk.count++;
    if (buffer->writer.out->len >= CHUNK_BYTES) {
        g_hash_table_remove(series->buffers, buffer);
        flush(buffer, buffer, series);
    }
    if (series->buffered_bytes > BUFFERED_BYTES_MAX)
        g_hash_table_foreach_remove(series->buffers, flush, series);
}

void series_finish(struct series *series)
{
    g_hash_table_foreach_remove(series->buffers, flush, series);
    g_hash_table_unref(series->buffers);
    g_free(series);
}

static bool overlaps(const struct series_range *range, int64_t start, int64_t end)
{
    return MIN(start, end) <= range->to && MAX(start, end) >= range->from;
}

static void visit_chunk(const struct series_range *range, const struct chunk *chunk,
                        record_visitor *visit, void *state)
{
    g_autoptr(GString) encoded = archive_read(range->archive, chunk);
    struct record record = {0};

    for (struct bytes in = wire_reader(encoded); wire_has_more(&in);) {
        record.start = wrapping_add(record.start, take_signed(&in));
        record.end = wrapping_add(record.start, take_signed(&in));
        for (unsigned i = 0; i < range->value_count; i++)
            record.values[i] = take_varint(&in);
        if (overlaps(range, record.start, record.end))
            visit(state, &record);
    }
}

void series_visit(const struct series_range *range, record_visitor *visit, void *state)
{
    struct chunks chunks = archive_find(range->archive, range->key);

    for (size_t i = 0; i < chunks.count; i++)
        if (overlaps(range, chunks.items[i].first, chunks.items[i].end))
            visit_chunk(range, &chunks.items[i], visit, state);
}

size_t series_cost(const struct series_range *range)
{
    struct chunks chunks = archive_find(range->archive, range->key);
    size_t cost = 0;

    for (size_t i = 0; i < chunks.count; i++)
        if (overlaps(range, chunks.items[i].first, chunks.items[i].end))
            cost += chunks.items[i].count;
    return cost;
}
