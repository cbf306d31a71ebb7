/* details.c - all that is known of one call. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analyze/describe.h"
#include "analyze/report/json.h"
#include "read/cursor.h"
#include "read/mpe.h"
#include "read/site.h"
#include "util/text.h"
#include "view/timeline/calls.h"

enum { NOTES_SHOWN = 50 };

static json_t *number_json(enum field field, int64_t value)
{
    static const char *const special_peers[] = {"any", "none", "outside"};
    bool is_peer = field == FIELD_PEER || field == FIELD_SOURCE || field == FIELD_ROOT;

    if (is_peer && value <= PEER_ANY && value >= PEER_OUTSIDE)
        return json_string(special_peers[PEER_ANY - value]);
    if ((field == FIELD_TAG || field == FIELD_RECV_TAG) && value == TAG_ANY)
        return json_string("any");
    return field == FIELD_OFFSET && value < 0 ? json_null() : json_integer(value);
}

static json_t *value_json(const struct call *call, unsigned position)
{
    const struct kind_field *field = &call->kind->fields[position];
    int64_t value = call->values[position];
    double real;

    if (field->type == TYPE_REFERENCE) {
        const struct comm *comm = process_comm(call->process, value);

        return comm && *comm->name ? text_json(comm->name)
                                   : describe_reference(call->process, value);
    }
    if (field->type != TYPE_REAL)
        return number_json(field->id, value);
    memcpy(&real, &value, sizeof real);
    return isfinite(real) ? json_real(real) : json_sprintf("%g", real);
}

static json_t *arguments_json(const struct call *call)
{
    json_t *arguments = json_object();
    g_autofree char *payload = mpe_payload_text(call, MPE_SHOWN);

    for (unsigned i = 0; i < call->value_count; i++) {
        json_t *value = value_json(call, i);

        if (!json_is_null(value))
            json_object_set_new(arguments, call->kind->fields[i].name, value);
    }
    if (payload)
        json_object_set_new(arguments, "info", text_json(payload));
    return arguments;
}

static void add_notes(json_t *details, const struct call *call)
{
    json_t *notes = json_array();
    int count = 0;

    for (const struct call *note = call->notes; note; note = note->notes)
        if (count++ < NOTES_SHOWN)
            json_array_append_new(notes, json_pack("{s:s, s:o}", "type", op_name(note->kind->op),
                                                   "arguments", arguments_json(note)));
    json_object_update_new(details, json_pack("{s:o, s:i}", "notes", notes, "noteCount", count));
}

json_t *call_details(const struct call *call)
{
    const struct site_source *source = site_source(call->process->run, call->site);
    json_t *details =
        json_pack("{s:i, s:o}", "thread", call->thread, "arguments", arguments_json(call));

    if (source && source->file)
        json_object_set_new(details, "source",
                            json_pack("{s:o, s:I, s:o}", "file", text_json(source->file), "line",
                                      (json_int_t)source->line, "function",
                                      text_json(source->function)));
    if (call->parent)
        json_object_set_new(details, "parent", text_json(call_title(call->parent)));
    if (call->count > 1)
        json_object_update_new(details, json_pack("{s:I, s:I}", "polls", (json_int_t)call->count,
                                                  "pollTime", (json_int_t)call->time));
    if (call->ending == CALL_ABANDONED)
        json_object_set_new(details, "abandoned", json_true());
    if (call->notes)
        add_notes(details, call);
    return details;
}

json_t *call_details_at(struct labels *labels, const struct process *process, int64_t start,
                        uint32_t label)
{
    struct cursor *cursor = cursor_open(&process, 1, start, start);
    struct labeller *labeller = labeller_new(labels);
    const struct call *call;

    do {
        call = cursor_next(cursor);
    } while (call && (call->start != start || labeller_label(labeller, call) != label));
    json_t *details = call ? call_details(call) : json_null();
    labeller_free(labeller);
    cursor_close(cursor);
    return details;
}

GString *call_details_all(struct labels *labels, const struct process *process)
{
    struct cursor *cursor = cursor_open(&process, 1, TIME_BEGINNING, TIME_END);
    struct labeller *labeller = labeller_new(labels);
    GString *lines = g_string_new(NULL);

    for (const struct call *call; (call = cursor_next(cursor));) {
        g_autoptr(GString) details = json_to_string(call_details(call));

        g_string_append_printf(lines, "%" PRId64 " %" PRIu32 " %s\n", call->start,
                               labeller_label(labeller, call), details->str);
    }
    labeller_free(labeller);
    cursor_close(cursor);
    return lines;
}
