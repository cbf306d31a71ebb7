/* fortran_text.h - Fortran passes a text's length after the other arguments, and pads with blanks.
 * The length is an int or a size_t, depending on the compiler; its low half is the same in both. */
#pragma once
#include <string.h>

static inline size_t fortran_text_size(const char *text, int length)
{
    size_t size = text && length > 0 ? strnlen(text, (size_t)length) : 0;

    while (size && text[size - 1] == ' ')
        size--;
    return size;
}
