/* calls.c - entering and leaving calls: the path that every intercepted call takes. */
#include "record/clock.h"
#include "record/path.h"
#include "record/process.h"
#include "record/settings.h"
#include "record/stream.h"

#define HERE ((uintptr_t)__builtin_frame_address(0))

static ALWAYS_INLINE struct stream *claim_own_stream(uintptr_t here)
{
    struct stream *stream = rec_own_stream;

    if (UNLIKELY(!stream || stream->busy != STREAM_FREE) && !(stream = stream_find(here)))
        return NULL;
    stream_claim(stream, here);
    return stream;
}

/* NULL if the call is not in progress any more, as in a forked child. */
static ALWAYS_INLINE struct frame *frame_of(struct rec_call call)
{
    if (UNLIKELY(!call.stream || call.depth >= call.stream->depth))
        return NULL;
    struct frame *frame = &call.stream->frames[call.depth];
    return LIKELY(frame->serial == call.serial) ? frame : NULL;
}

/* Makes the call the innermost one, and claims its stream. */
static ALWAYS_INLINE struct frame *claim_call(struct rec_call call, uintptr_t here)
{
    struct frame *frame = frame_of(call);

    if (UNLIKELY(!frame ||
                 (call.stream->busy != STREAM_FREE && !stream_recover(call.stream, here))))
        return NULL;
    stream_claim(call.stream, here);
    if (UNLIKELY(call.stream->depth != call.depth + 1))
        stream_abandon(call.stream, call.depth + 1);
    return frame;
}

static ALWAYS_INLINE void drop_left_calls(struct stream *stream, rec_caller caller)
{
    if (stream->depth && caller &&
        UNLIKELY(frame_seems_left(&stream->frames[stream->depth - 1], caller)))
        stream_drop_left_calls(stream, caller);
}

static ALWAYS_INLINE void anchor_if_due(struct stream *stream, uint64_t now)
{
    if (UNLIKELY(now >= stream->anchor_due))
        stream->anchor_due = process_anchor_if_due(now);
}

static bool has_excluded_path(const struct rec_kind *kind, const int64_t *values)
{
    for (unsigned i = 0; i < kind->layout.enter_count; i++)
        if (kind->enter[i] == FIELD_PATH)
            return values[i] == PATH_EXCLUDED;
    return false;
}

static ALWAYS_INLINE enum sink choose_sink(struct rec_kind *kind, const int64_t *values)
{
    if (UNLIKELY(!__atomic_load_n(&kind->layout.id, __ATOMIC_ACQUIRE)) && !sonde_rec_kind(kind))
        return SINK_NONE;
    if (UNLIKELY(__atomic_load_n(&rec_settings.muted_layers, __ATOMIC_RELAXED) &
                 LAYER_BIT(kind->layer)))
        return SINK_NONE;
    if (UNLIKELY(rec_settings.filters_paths) && has_excluded_path(kind, values))
        return SINK_NONE;
    return __atomic_load_n(&rec_settings.counts_only, __ATOMIC_RELAXED) ? SINK_COUNTERS
                                                                        : SINK_EVENTS;
}

/* A call inside a library's call has that one's site: the user's line is the same. */
static ALWAYS_INLINE uint32_t choose_site(struct stream *stream, const struct rec_kind *kind,
                                          rec_caller caller)
{
    if (stream->depth) {
        const struct frame *parent = &stream->frames[stream->depth - 1];

        if (!caller || (parent->kind->layer != LAYER_USER && kind->layer != LAYER_USER))
            return parent->site;
    }
    return caller ? site_of(&stream->sites, caller) : 0;
}

static ALWAYS_INLINE struct frame *prepare_frame(struct stream *stream, struct rec_kind *kind,
                                                 rec_caller caller, const int64_t *values)
{
    struct frame *frame = &stream->frames[stream->depth];

    frame->kind = kind;
    frame->serial = ++stream->serial;
    frame->sink = choose_sink(kind, values);
    frame->site = choose_site(stream, kind, caller);
    return frame;
}

static COLD struct rec_call refuse_too_deep(struct stream *stream)
{
    sonde_rec_lose(1);
    sonde_rec_warn("calls are nested too deeply; the program goes on, and lost records are counted",
                   NULL);
    stream_release(stream);
    return (struct rec_call){NULL, 0, 0};
}

static ALWAYS_INLINE struct rec_call open_call(struct rec_kind *kind, rec_caller caller,
                                               const int64_t *values, bool guarded, uintptr_t here)
{
    struct stream *stream = claim_own_stream(here);

    if (UNLIKELY(!stream))
        return (struct rec_call){NULL, 0, 0};
    drop_left_calls(stream, caller);
    uint32_t depth = stream->depth;
    if (UNLIKELY(depth == DEPTH_MAX))
        return refuse_too_deep(stream);

    struct frame *frame = prepare_frame(stream, kind, caller, values);
    frame->stop = 0;
    frame->guard = guarded ? caller : depth ? frame[-1].guard : NULL;
    frame->return_address = guarded ? *caller : depth ? frame[-1].return_address : NULL;
    if (LIKELY(frame->sink == SINK_EVENTS)) {
        stream_make_room(stream, ROOM_TO_ENTER);
        encoder_enter(&stream->encoder, frame, values, true);
        stream->encoder.depth++;
    } else if (frame->sink == SINK_COUNTERS) {
        summary_enter(&stream->summary, frame, values);
    }
    stream->depth = depth + 1;
    anchor_if_due(stream, frame->start);
    stream_release(stream);
    return (struct rec_call){stream, depth, frame->serial};
}

struct rec_call sonde_rec_enter(struct rec_kind *kind, rec_caller caller, const int64_t *values)
{
    return open_call(kind, caller, values, true, HERE);
}

struct rec_call sonde_rec_begin(struct rec_kind *kind, rec_caller caller, const int64_t *values)
{
    return open_call(kind, caller, values, false, HERE);
}

static ALWAYS_INLINE void close_call(struct rec_call call, const int64_t *values, bool idle,
                                     uintptr_t here)
{
    struct stream *stream = call.stream;
    struct frame *frame = claim_call(call, here);

    if (UNLIKELY(!frame))
        return;
    uint64_t now = frame->stop ? frame->stop : clock_ticks();
    if (LIKELY(frame->sink == SINK_EVENTS)) {
        stream_make_room(stream, ROOM_TO_LEAVE);
        if (idle && stream->serial == frame->serial)
            encoder_leave_idle(&stream->encoder, frame, values, now);
        else
            encoder_leave(&stream->encoder, frame, values, now);
    } else if (frame->sink == SINK_COUNTERS) {
        summary_leave(&stream->summary, stream->frames, frame, values, now);
    }
    stream->depth = call.depth;
    anchor_if_due(stream, now);
    stream_release(stream);
}

void sonde_rec_leave(struct rec_call call, const int64_t *values)
{
    close_call(call, values, false, HERE);
}

void sonde_rec_leave_idle(struct rec_call call, const int64_t *values)
{
    close_call(call, values, true, HERE);
}

void sonde_rec_stop(struct rec_call call)
{
    struct frame *frame = frame_of(call);

    if (frame)
        frame->stop = clock_ticks();
}

static ALWAYS_INLINE void record_instant(struct stream *stream, struct frame *frame,
                                         const int64_t *values, bool is_note)
{
    if (LIKELY(frame->sink == SINK_EVENTS)) {
        stream_make_room(stream, ROOM_TO_LEAVE);
        encoder_enter(&stream->encoder, frame, values, !is_note);
        stream->encoder.records += !is_note;
    } else if (frame->sink == SINK_COUNTERS) {
        frame->start = is_note ? frame[-1].start : clock_ticks();
        summary_instant(&stream->summary, stream->frames, frame, values);
    }
}

void sonde_rec_note(struct rec_call call, struct rec_kind *kind, const int64_t *values)
{
    struct stream *stream = call.stream;
    struct frame *owner = claim_call(call, HERE);

    if (!owner)
        return;
    struct frame *note = prepare_frame(stream, kind, NULL, values);
    /* A note goes where its call went. It has no time of its own. */
    if (note->sink != SINK_NONE)
        note->sink = owner->sink;
    record_instant(stream, note, values, true);
    stream_release(stream);
}

void sonde_rec_instant(struct rec_kind *kind, rec_caller caller, const int64_t *values)
{
    struct stream *stream = claim_own_stream(HERE);

    if (!stream)
        return;
    drop_left_calls(stream, caller);
    struct frame *frame = prepare_frame(stream, kind, caller, values);
    record_instant(stream, frame, values, false);
    anchor_if_due(stream, frame->start);
    stream_release(stream);
}

const struct rec_kind *sonde_rec_inside(unsigned layers, rec_caller caller)
{
    struct stream *stream = rec_own_stream;
    const struct rec_kind *found = NULL;

    if (LIKELY(!stream || !stream->depth) || !(stream = claim_own_stream(HERE)))
        return NULL;
    drop_left_calls(stream, caller);
    for (uint32_t depth = stream->depth; depth > 0 && !found; depth--)
        if (layers & LAYER_BIT(stream->frames[depth - 1].kind->layer))
            found = stream->frames[depth - 1].kind;
    stream_release(stream);
    return found;
}

int64_t sonde_rec_site(struct rec_call call)
{
    const struct frame *frame = frame_of(call);

    return frame ? frame->site : 0;
}
