/* table.h - the list of wrappers, which the templates generate. */
#pragma once

struct wrapped {
    const char *name;
    void *wrapper;
    void *real; /* the address of the function pointer that the wrapper calls */
};

/* Ends with a NULL name. */
extern const struct wrapped wrapped_functions[];
