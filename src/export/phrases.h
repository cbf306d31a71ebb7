/* phrases.h - a run's texts as valid UTF-8, each worked out once, and a call's arguments. */
#pragma once
#include "read/call.h"

struct phrase {
    const char *text, *json;
    uint32_t number; /* from 1, the same for equal texts; 0 if it is not kept */
    unsigned marks;  /* for the format: what it has done with this phrase */
};

struct phrases *phrases_new(const struct run *run);
void phrases_free(struct phrases *phrases);

/* The results live as long as `phrases`. Each is NULL for NULL. */
struct phrase *phrase_of(struct phrases *phrases, const char *text);
/* Quicker, for a text that stays where it is, as those of a run do. */
struct phrase *phrase_at(struct phrases *phrases, const char *text);
struct phrase *phrase_of_site(struct phrases *phrases, const struct site *site);
/* A function's name, or the label of an annotation. */
struct phrase *phrase_of_title(struct phrases *phrases, const struct call *call);
/* "rank 3", or "pid 812 (gzip)". */
struct phrase *phrase_of_process(struct phrases *phrases, const struct process *process);

struct argument {
    struct phrase *key;
    enum field field; /* FIELD_NONE for what is no field of the call */
    enum { ARGUMENT_NUMBER, ARGUMENT_REAL, ARGUMENT_TEXT } type;
    int64_t number;
    double real; /* finite */
    struct phrase *text;
};

enum { ARGUMENTS_MAX = VALUES_MAX + 8 };

/* The fields that apply to a call or note, and how it ended, named as in `sonde dump`. A call that
 * completes requests has their bytes. Returns their number; they are valid until the next use. */
size_t call_arguments(struct phrases *phrases, const struct call *call,
                      struct argument arguments[ARGUMENTS_MAX]);
void append_json_object(GString *out, const struct argument *arguments, size_t count);
void append_number(GString *out, int64_t number);
/* The value of an OP_COUNTER. */
double counter_value(const struct call *call);
