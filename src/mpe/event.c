#include "mpe/event.h"

#include <stdatomic.h>
#include <stdio.h>

#include "mpe/api.h"
#include "mpe/pack.h"
#include "mpe/ranks.h"

enum { KNOWN_NAMES = 1 << 14 };

#define EVENT "event", LAYER_USER, OP_EVENT, TRAIT_INSTANT
static struct rec_kind bare = {EVENT, .enter = {FIELD_NAME}};
static struct rec_kind with_data = {EVENT, .enter = {FIELD_NAME, FIELD_DATA}};
static struct rec_kind with_word = {
    EVENT, .enter = {FIELD_NAME, FIELD_DATA, FIELD_LENGTH, FIELD_PAYLOAD_0}};
static struct rec_kind with_payload = {EVENT, .enter = {FIELD_NAME, FIELD_DATA, PAYLOAD_FIELDS}};

static struct rec_kind sent = {"MPE_Log_send", LAYER_USER, OP_SEND, TRAIT_INSTANT | TRAIT_LOGGED,
                               .enter = {FIELD_PEER, FIELD_TAG, FIELD_BYTES}};
static struct rec_kind received = {"MPE_Log_receive", LAYER_USER, OP_RECV,
                                   TRAIT_INSTANT | TRAIT_LOGGED,
                                   .enter = {FIELD_PEER, FIELD_TAG, FIELD_BYTES}};

static atomic_bool is_muted;
/* An event id in the upper half, and the id of its name in the lower. */
static _Atomic uint64_t known_names[KNOWN_NAMES];

void event_mute(bool muted)
{
    is_muted = muted;
}

/* 0 if the process is not being traced. */
static __attribute__((noinline, cold)) uint32_t define_name(int id)
{
    char text[sizeof MPE_EVENT_NAME "-2147483648"];

    if (!sonde_rec_active())
        return 0;
    snprintf(text, sizeof text, MPE_EVENT_NAME, id);
    uint32_t name = (uint32_t)sonde_rec_text(text);
    sonde_rec_define(DEF_DESCRIPTION, REC_VALUES(DESCRIBES_USE, id, name), DESCRIPTION_NUMBERS,
                     NULL, 0);
    known_names[(unsigned)id % KNOWN_NAMES] = (uint64_t)id << 32 | name;
    return name;
}

static inline void record(int id, int data, const struct payload *payload, rec_caller caller)
{
    uint64_t known = known_names[(unsigned)id % KNOWN_NAMES];
    uint32_t name = (uint32_t)known;

    if (is_muted || ((!name || (int)(known >> 32) != id) && !(name = define_name(id))))
        return;
    if (!payload) {
        sonde_rec_instant(data ? &with_data : &bare, caller, REC_VALUES(name, data));
        return;
    }
    const int64_t *words = payload->words;
    sonde_rec_instant(
        words[1] | words[2] | words[3] ? &with_payload : &with_word, caller,
        REC_VALUES(name, data, payload->packed_size, words[0], words[1], words[2], words[3]));
}

void event_log(int id, int data, const struct payload *payload, rec_caller caller)
{
    record(id, data, payload, caller);
}

static inline int log_buffer(int id, int data, const char *buffer, rec_caller caller)
{
    struct payload payload;
    bool filled = buffer && pack_read(&payload, buffer, PAYLOAD_SIZE);

    record(id, data, filled ? &payload : NULL, caller);
    return MPE_LOG_OK;
}

int MPE_Log_event(int id, int data, const char *bytebuf)
{
    return log_buffer(id, data, bytebuf, REC_CALLER);
}

int MPE_Log_bare_event(int id)
{
    return log_buffer(id, 0, NULL, REC_CALLER);
}

int MPE_Log_info_event(int id, const char *bytebuf)
{
    return log_buffer(id, 0, bytebuf, REC_CALLER);
}

int MPE_Log_comm_event(MPI_Comm comm, int id, const char *bytebuf)
{
    (void)comm;
    return log_buffer(id, 0, bytebuf, REC_CALLER);
}

static int log_message(struct rec_kind *kind, MPI_Comm comm, int peer, int tag, int size,
                       rec_caller caller)
{
    if (is_muted || peer == MPI_PROC_NULL)
        return MPE_LOG_OK;
    if (comm != MPI_COMM_WORLD && peer >= 0) {
        sonde_rec_suspend();
        peer = ranks_in_world(comm, peer);
        sonde_rec_resume();
    }
    if (peer < 0)
        peer = peer == MPI_ANY_SOURCE ? PEER_ANY : PEER_OUTSIDE;
    sonde_rec_instant(kind, caller, REC_VALUES(peer, tag < 0 ? TAG_ANY : tag, size < 0 ? 0 : size));
    return MPE_LOG_OK;
}

int MPE_Log_send(int to, int tag, int size)
{
    return log_message(&sent, MPI_COMM_WORLD, to, tag, size, REC_CALLER);
}

int MPE_Log_receive(int from, int tag, int size)
{
    return log_message(&received, MPI_COMM_WORLD, from, tag, size, REC_CALLER);
}

int MPE_Log_comm_send(MPI_Comm comm, int to, int tag, int size)
{
    return log_message(&sent, comm, to, tag, size, REC_CALLER);
}

int MPE_Log_comm_receive(MPI_Comm comm, int from, int tag, int size)
{
    return log_message(&received, comm, from, tag, size, REC_CALLER);
}
