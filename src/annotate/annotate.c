#include "annotate/annotate.h"

#include <string.h>

#include "record/stream.h"

enum {
    /* The rest of the recorder's stack is kept for the calls inside the deepest region. */
    REGION_DEPTH_MAX = DEPTH_MAX - 32,
    NAME_SIZE_MAX = 4096,
    NAME_VALUE = 1, /* in a frame's values */
};

static struct rec_kind region = {"region", LAYER_USER, OP_REGION, .enter = {FIELD_NAME}};
static struct rec_kind mark = {"mark", LAYER_USER, OP_MARK, TRAIT_INSTANT, .enter = {FIELD_NAME}};
static struct rec_kind counter = {"counter", LAYER_USER, OP_COUNTER, TRAIT_INSTANT,
                                  .enter = {FIELD_NAME, FIELD_VALUE}};

/* Open regions that were too deep to record. Their ends must not close recorded ones. */
static REC_THREAD_LOCAL unsigned too_deep;

/* 0 if the process is not traced. */
static int64_t define_name(const char *name, size_t size)
{
    if (!name || !size)
        return sonde_rec_text("(unnamed)");
    return sonde_rec_define(DEF_TEXT, NULL, 0, name, size < NAME_SIZE_MAX ? size : NAME_SIZE_MAX);
}

void sonde_annotate_begin(const char *name, size_t size, rec_caller caller)
{
    int64_t id = define_name(name, size);

    if (UNLIKELY(rec_own_stream && rec_own_stream->depth >= REGION_DEPTH_MAX)) {
        too_deep++;
        sonde_rec_lose(1);
        sonde_rec_warn("regions are nested too deeply; the innermost are counted as lost", NULL);
        return;
    }
    too_deep = 0;
    struct rec_call call = sonde_rec_begin(&region, caller ? caller : REC_CALLER, REC_VALUES(id));
    /* The recorder keeps no values while it is paused, but the end must find this region. */
    if (call.stream)
        call.stream->frames[call.depth].values[NAME_VALUE] = id;
}

void sonde_annotate_end(const char *name, size_t size, rec_caller caller)
{
    struct stream *stream = rec_own_stream;

    if (!stream || !stream->depth)
        return;
    if (UNLIKELY(too_deep) && stream->depth >= REGION_DEPTH_MAX) {
        too_deep--;
        return;
    }
    /* Asking drops the calls that an exception or a longjmp has left. */
    if (UNLIKELY(stream->frames[stream->depth - 1].guard))
        sonde_rec_inside(0, caller ? caller : REC_CALLER);

    int64_t id = name ? define_name(name, size) : 0;
    /* An end inside a library's callback cannot close a region outside that library's call. */
    for (uint32_t depth = stream->depth; depth-- > 0 && stream->frames[depth].kind == &region;) {
        const struct frame *frame = &stream->frames[depth];

        if (!name || frame->values[NAME_VALUE] == id) {
            sonde_rec_leave((struct rec_call){stream, depth, frame->serial}, NULL);
            return;
        }
    }
}

void sonde_annotate_mark(const char *name, size_t size, rec_caller caller)
{
    sonde_rec_instant(&mark, caller ? caller : REC_CALLER, REC_VALUES(define_name(name, size)));
}

void sonde_annotate_counter(const char *name, size_t size, double value, rec_caller caller)
{
    int64_t bits;

    memcpy(&bits, &value, sizeof bits);
    sonde_rec_instant(&counter, caller ? caller : REC_CALLER,
                      REC_VALUES(define_name(name, size), bits));
}

void sonde_annotate_pause(bool paused)
{
    sonde_rec_pause(paused ? ALL_LAYERS : 0);
}

bool sonde_annotate_active(void)
{
    return sonde_rec_active();
}

/* A program that exits inside regions has finished them. */
static void end_regions_at_exit(void)
{
    struct stream *stream = rec_own_stream;

    for (uint32_t depth = stream ? stream->depth : 0;
         depth-- > 0 && stream->frames[depth].kind == &region;)
        sonde_rec_leave((struct rec_call){stream, depth, stream->frames[depth].serial}, NULL);
}

__attribute__((constructor)) static void on_load(void)
{
    rec_at_exit(end_regions_at_exit);
}
