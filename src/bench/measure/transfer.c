/* transfer.c - times reads and writes, and checks their data outside the timed part. */
#include <inttypes.h>
#include <string.h>

#include "bench/measure/experiments.h"
#include "bench/measure/file.h"
#include "bench/measure/payload.h"

struct transfer {
    const struct team *team;
    const struct settings *settings;
    struct file file;
    struct pool pool;
    int repetition;  /* 0 while the file is laid out */
    int last_write;  /* the repetition whose data the file holds */
    uint64_t stamps; /* checked stamps, less the expected ones, modulo 2^64 */
    bool cached;
};

/* With cycling, each repetition carries on in the pool where the one before it stopped. */
static int64_t slot_of(const struct transfer *transfer, int repetition, int64_t call)
{
    int64_t slots = transfer->pool.slots;

    return (transfer->file.layout.calls % slots * repetition + call) % slots;
}

static char *buffer_of(const struct transfer *transfer, int64_t call)
{
    return pool_slot(&transfer->pool, slot_of(transfer, transfer->repetition, call));
}

static void move_all(struct transfer *transfer, struct file *file)
{
    for (int64_t call = 0; call < file->layout.calls; call++) {
        struct extent part = layout_call(&file->layout, call);
        char *data = buffer_of(transfer, call);

        if (file->writing)
            payload_put_stamp(data, part.bytes,
                              (struct origin){transfer->team->rank, call, transfer->repetition});
        file->api->move(file, part, data);
    }
    file->api->wait(file);
    if (file->writing)
        transfer->last_write = transfer->repetition;
}

static void check_block(struct transfer *transfer, int64_t call)
{
    struct extent part = layout_call(&transfer->file.layout, call);
    struct origin origin = {transfer->team->rank, call, transfer->last_write};
    const char *data = buffer_of(transfer, call);

    if (measurement_is_unordered(transfer->file.row)) {
        transfer->stamps -= payload_stamp(origin);
        origin = payload_origin(data);
        origin.repetition = transfer->last_write;
        transfer->stamps += payload_stamp(origin);
    }
    if (!payload_matches(data, part.bytes, origin,
                         slot_of(transfer, transfer->last_write, origin.call)))
        team_fail("wrong data: the %" PRId64 " bytes at offset %" PRId64
                  " differ from those that were written",
                  part.bytes, layout_place(&transfer->file.layout, part).start);
}

/* Reads the whole file back through POSIX, which also checks where MPI-IO has put the data. */
static void check_file(struct transfer *transfer)
{
    struct file file = transfer->file;

    transfer->stamps = 0;
    posix_api.open(&file, OPEN_TO_READ);
    for (int64_t call = 0; call < file.layout.calls && !team_failure(); call++) {
        struct extent part = layout_call(&file.layout, call);

        posix_api.move(&file, part, buffer_of(transfer, call));
        check_block(transfer, call);
    }
    posix_api.close(&file);
    MPI_Allreduce(MPI_IN_PLACE, &transfer->stamps, 1, MPI_UINT64_T, MPI_SUM, transfer->team->comm);
    if (transfer->stamps)
        team_fail("wrong data: the shared pointer lost a block or wrote one twice");
}

static void create_file(struct transfer *transfer)
{
    struct file *file = &transfer->file;
    int64_t bytes = layout_file_bytes(&file->layout, file->team.size);

    file_create(file, transfer->settings->preallocate ? bytes : 0);
}

/* Real data, since a file system answers reads of merely allocated space without the device. */
static void lay_out_file(struct transfer *transfer)
{
    create_file(transfer);
    if (team_failure())
        return;
    struct file file = transfer->file;
    file.api = &posix_api;
    posix_api.open(&file, OPEN_TO_WRITE);
    move_all(transfer, &file);
    posix_api.sync(&file);
    posix_api.close(&file);
}

static void open_file(struct transfer *transfer, enum opening opening)
{
    struct file *file = &transfer->file;

    transfer->repetition++;
    if (!team_agree(&file->team))
        return;
    file->api->open(file, opening);
    if (team_agree(&file->team))
        file->api->arrange(file);
}

static void prepare_write(void *state)
{
    struct transfer *transfer = state;

    if (measurement_is(transfer->file.row, AXIS_FILE, FILE_NEW)) {
        file_discard(&transfer->file);
        create_file(transfer);
    }
    open_file(transfer, OPEN_TO_WRITE);
}

static void timed_write(void *state)
{
    struct transfer *transfer = state;

    move_all(transfer, &transfer->file);
    if (transfer->settings->sync)
        transfer->file.api->sync(&transfer->file);
}

static void finish_write(void *state)
{
    struct transfer *transfer = state;

    /* Data left in the cache would be written out during a later repetition. */
    if (!transfer->settings->sync)
        transfer->file.api->sync(&transfer->file);
    transfer->file.api->close(&transfer->file);
}

/* The calls from this one on have their data in the pool at the end of a repetition. */
static int64_t first_kept_call(const struct transfer *transfer)
{
    return MAX(0, transfer->file.layout.calls - transfer->pool.slots);
}

static void prepare_read(void *state)
{
    struct transfer *transfer = state;
    const struct layout *layout = &transfer->file.layout;

    if (measurement_is(transfer->file.row, AXIS_CACHE, CACHE_COLD) && !file_evict(&transfer->file))
        transfer->cached = true;
    open_file(transfer, OPEN_TO_READ);

    /* A read that delivers nothing must not pass. Wiping more than the ends of a buffer would
     * bring it into the processor's cache, which cycling is there to prevent. */
    for (int64_t call = first_kept_call(transfer); call < layout->calls; call++) {
        char *data = buffer_of(transfer, call);
        int64_t bytes = layout_call(layout, call).bytes, end = MIN(bytes, 8);

        memset(data, 0, end);
        memset(data + bytes - end, 0, end);
    }
}

static void timed_read(void *state)
{
    struct transfer *transfer = state;

    move_all(transfer, &transfer->file);
}

static void finish_read(void *state)
{
    struct transfer *transfer = state;

    transfer->file.api->close(&transfer->file);
    for (int64_t call = first_kept_call(transfer); call < transfer->file.layout.calls; call++)
        check_block(transfer, call);
}

/* One collective at a time: MPICH misplaces the data of MPI_File_iwrite_all calls that overlap. */
static int calls_in_flight(const struct measurement *row)
{
    bool overlaps = measurement_is(row, AXIS_MODE, MODE_NONBLOCKING) &&
                    measurement_is(row, AXIS_ACCESS, ACCESS_INDEPENDENT);

    return overlaps ? MOST_IN_FLIGHT : 1;
}

static void fill_pool(struct transfer *transfer)
{
    struct file *file = &transfer->file;
    const struct settings *settings = transfer->settings;
    int64_t depth = calls_in_flight(file->row);
    int64_t bytes = file->layout.call_bytes;
    int64_t calls_in_row = MIN(file->layout.calls, INT_MAX) * (settings->most_repetitions + 2);

    if (!pool_create(&transfer->pool, settings, bytes, settings->cycle ? calls_in_row : depth)) {
        team_fail("no memory for the buffers; --buffer sets their size");
        return;
    }
    file->depth = MIN(depth, transfer->pool.slots);
    for (int64_t slot = 0; slot < transfer->pool.slots; slot++)
        payload_fill(pool_slot(&transfer->pool, slot), bytes, transfer->team->rank, slot);
}

static bool run(struct transfer *transfer, const struct method *method, struct outcome *outcome)
{
    const struct measurement *row = transfer->file.row;
    struct experiment writes = {prepare_write, timed_write, finish_write, transfer, row->requests};
    struct experiment reads = {prepare_read, timed_read, finish_read, transfer, row->requests};
    bool writing = measurement_is(row, AXIS_OP, OP_WRITE);

    fill_pool(transfer);
    if (!team_agree(transfer->team))
        return false;
    if (measurement_is(row, AXIS_FILE, FILE_EXISTING))
        lay_out_file(transfer);
    if (!team_agree(transfer->team) ||
        !repeat(transfer->team, method, writing ? &writes : &reads, outcome))
        return false;
    if (writing || first_kept_call(transfer) > 0)
        check_file(transfer);
    outcome->cached =
        team_any(transfer->team, transfer->cached || measurement_is(row, AXIS_CACHE, CACHE_WARM));
    return true;
}

bool measure_transfer(const struct measurement *row, const struct team *team,
                      const struct method *method, struct outcome *outcome)
{
    struct transfer transfer = {team, method->settings,
                                .file = file_make(row, method->settings, team)};

    if (run(&transfer, method, outcome))
        file_discard(&transfer.file);
    pool_destroy(&transfer.pool);
    file_release(&transfer.file);
    return team_agree(team);
}
