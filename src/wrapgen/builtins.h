/* builtins.h - the tables of built-in macros. A new macro is one function and one row. */
#pragma once
#include "wrapgen/expansion.h"

/* One use of a macro, with its words evaluated. */
struct use {
    struct expansion *expansion;
    struct scope *scope;
    const struct function *function;
    const char *name;
    struct place place;
    GPtrArray *words; /* of Value */
    GError **error;
};

enum { ANY_NUMBER = G_MAXINT };

struct builtin {
    const char *name;
    Value *(*evaluate)(const struct use *use); /* NULL after an error */
    guint min_words, max_words;
};

/* Both end in a row without a name. The first are for blocks over functions only. */
extern const struct builtin function_builtins[];
extern const struct builtin general_builtins[];

/* A word as it would print. The caller frees it. */
char *use_word(const struct use *use, guint index);
/* The words from `first` on, as one list. */
Value *use_words(const struct use *use, guint first);
/* The list itself, or its item if the word at `index` is there to number one. Takes the list. */
Value *use_pick(const struct use *use, Value *list, guint index);
/* Sets the error, and returns NULL. */
Value *use_fail(const struct use *use, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* True is "1" and false is "0". */
Value *value_of_truth(bool holds);
Value *value_of_number(int number);
/* False if it is empty or "0". */
bool value_holds(const Value *value);
