#include "export/phrases.h"

#include <math.h>
#include <stdlib.h>

#include "analyze/describe.h"
#include "read/mpe.h"
#include "read/site.h"
#include "util/text.h"

enum { RECENT_DEFINITIONS = 1 << 17 };

struct recent {
    const struct process *process;
    int64_t id;
    struct phrase *phrase;
};

struct phrases {
    const struct run *run;
    GHashTable *by_text, *by_address;
    struct phrase *payload; /* each is shown once, so only the latest is kept */
    struct recent recent[RECENT_DEFINITIONS];
};

/* Takes over `text`. */
static struct phrase *new_phrase(char *text, uint32_t number)
{
    json_auto_t *string = json_string(text);
    struct phrase *phrase = g_new(struct phrase, 1);

    *phrase = (struct phrase){text, json_dumps(string, JSON_ENCODE_ANY), number, 0};
    return phrase;
}

static void free_phrase(void *data)
{
    struct phrase *phrase = data;

    g_free((char *)phrase->text);
    free((char *)phrase->json);
    g_free(phrase);
}

struct phrases *phrases_new(const struct run *run)
{
    struct phrases *phrases = g_new0(struct phrases, 1);

    phrases->run = run;
    phrases->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_phrase);
    phrases->by_address = g_hash_table_new(NULL, NULL);
    return phrases;
}

void phrases_free(struct phrases *phrases)
{
    g_clear_pointer(&phrases->payload, free_phrase);
    g_hash_table_unref(phrases->by_address);
    g_hash_table_unref(phrases->by_text);
    g_free(phrases);
}

struct phrase *phrase_of(struct phrases *phrases, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *valid = text_utf8(text);
    struct phrase *phrase = g_hash_table_lookup(phrases->by_text, valid);

    if (!phrase) {
        phrase = new_phrase(g_steal_pointer(&valid), g_hash_table_size(phrases->by_text) + 1);
        g_hash_table_insert(phrases->by_text, (char *)phrase->text, phrase);
    }
    return phrase;
}

struct phrase *phrase_at(struct phrases *phrases, const char *text)
{
    struct phrase *phrase = g_hash_table_lookup(phrases->by_address, text);

    if (!phrase && text) {
        phrase = phrase_of(phrases, text);
        g_hash_table_insert(phrases->by_address, (char *)text, phrase);
    }
    return phrase;
}

struct phrase *phrase_of_site(struct phrases *phrases, const struct site *site)
{
    return site ? phrase_at(phrases, site_text(phrases->run, site)) : NULL;
}

struct phrase *phrase_of_title(struct phrases *phrases, const struct call *call)
{
    const struct name *label = call->kind->layer == LAYER_USER ? call_name(call, FIELD_NAME) : NULL;

    return phrase_at(phrases, label ? label->text : call->kind->name);
}

struct phrase *phrase_of_process(struct phrases *phrases, const struct process *process)
{
    g_autofree char *program = g_path_get_basename(process->executable);
    g_autoptr(GString) title = g_string_new(NULL);

    if (process->rank >= 0)
        g_string_printf(title, "rank %d", process->rank);
    else
        g_string_printf(title, "pid %d (%s)", process->pid, program);
    if (process->rank < 0 && process->owner_rank >= 0)
        g_string_append_printf(title, " of rank %d", process->owner_rank);
    if (process->rank >= 0 && phrases->run->worlds > 1)
        g_string_append_printf(title, " of world %d", process->world);
    return phrase_of(phrases, title->str);
}

static struct phrase *phrase_of_reference(struct phrases *phrases, const struct process *process,
                                          int64_t id)
{
    const struct name *name = process_name(process, id);
    struct recent *recent =
        &phrases->recent[((uint64_t)id * 40503 + process->index) % RECENT_DEFINITIONS];

    if (name)
        return phrase_at(phrases, name->text);
    if (recent->process != process || recent->id != id) {
        json_auto_t *value = describe_reference(process, id);
        g_autofree char *list = json_dumps(value, JSON_COMPACT);

        *recent = (struct recent){process, id,
                                  phrase_of(phrases, list ? list : json_string_value(value))};
    }
    return recent->phrase;
}

static double real_of(int64_t bits)
{
    double real;

    memcpy(&real, &bits, sizeof real);
    return real;
}

double counter_value(const struct call *call)
{
    return real_of(call_value(call, FIELD_VALUE, 0));
}

/* Returns whether the field applies. */
static bool take_field(struct phrases *phrases, const struct call *call, int at,
                       struct argument *argument)
{
    const struct kind_field *field = &call->kind->fields[at];
    int64_t value = call->values[at];

    *argument = (struct argument){phrase_at(phrases, field->name), field->id, .number = value};
    if (field->type == TYPE_REAL) {
        argument->type = ARGUMENT_REAL;
        argument->real = real_of(value);
        return isfinite(argument->real);
    }
    if (field->type != TYPE_REFERENCE) {
        bool optional = field->id == FIELD_REQUEST || field->id == FIELD_CANCELLED;

        return optional ? value != 0 : field->id != FIELD_OFFSET || value != -1;
    }
    const struct comm *comm = process_comm(call->process, value);

    if (comm) {
        argument->number = comm->index;
        return true;
    }
    argument->type = ARGUMENT_TEXT;
    argument->text = value ? phrase_of_reference(phrases, call->process, value) : NULL;
    return argument->text != NULL;
}

/* -1 if its notes have none, or it has its own. */
static int64_t noted_bytes(const struct call *call)
{
    int64_t bytes = -1;

    if (call->kind->traits & TRAIT_NOTE || call_has(call, FIELD_BYTES))
        return -1;
    for (const struct call *note = call->notes; note; note = note->notes) {
        enum op op = note->kind->op;

        if ((op == NOTE_DONE || op == NOTE_READ || op == NOTE_WRITTEN) &&
            call_has(note, FIELD_BYTES))
            bytes = (int64_t)((uint64_t)MAX(bytes, 0) + (uint64_t)call_value(note, FIELD_BYTES, 0));
    }
    return bytes;
}

size_t call_arguments(struct phrases *phrases, const struct call *call,
                      struct argument arguments[ARGUMENTS_MAX])
{
    struct argument *next = arguments;
    int64_t bytes = noted_bytes(call);
    g_autofree char *payload = mpe_payload_text(call, MPE_SHOWN);

    for (int at = 0; at < call->value_count; at++)
        next += take_field(phrases, call, at, next);
    if (bytes >= 0)
        *next++ = (struct argument){phrase_at(phrases, "bytes"), FIELD_BYTES, .number = bytes};
    if (call->kind->traits & TRAIT_NOTE)
        return (size_t)(next - arguments);
    if (call->count > 1) {
        *next++ = (struct argument){phrase_at(phrases, "polls"), .number = call->count};
        *next++ = (struct argument){phrase_at(phrases, "poll_seconds"), .type = ARGUMENT_REAL,
                                    .real = (double)call->time / 1e9};
    }
    if (call->ending != CALL_RETURNED)
        *next++ = (struct argument){
            phrase_at(phrases, call->ending == CALL_UNFINISHED ? "unfinished" : "abandoned"),
            .number = 1};
    if (payload) {
        g_clear_pointer(&phrases->payload, free_phrase);
        phrases->payload = new_phrase(text_utf8(payload), 0);
        *next++ = (struct argument){phrase_at(phrases, "info"), .type = ARGUMENT_TEXT,
                                    .text = phrases->payload};
    }
    return (size_t)(next - arguments);
}

/* Several times as fast as printf. */
void append_number(GString *out, int64_t number)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do {
        *--first = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        *--first = '-';
    g_string_append_len(out, first, end - first);
}

void append_json_object(GString *out, const struct argument *arguments, size_t count)
{
    char real[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append_c(out, '{');
    for (const struct argument *argument = arguments; argument < arguments + count; argument++) {
        if (argument != arguments)
            g_string_append_c(out, ',');
        g_string_append(out, argument->key->json);
        g_string_append_c(out, ':');
        if (argument->type == ARGUMENT_NUMBER)
            append_number(out, argument->number);
        else if (argument->type == ARGUMENT_REAL)
            g_string_append(out, g_ascii_dtostr(real, sizeof real, argument->real));
        else
            g_string_append(out, argument->text->json);
    }
    g_string_append_c(out, '}');
}
