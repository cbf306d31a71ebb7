#include "util/size.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static const char *parse_number(const char *text, long double *number)
{
    char *end;

    if (strncmp(text, "2^", 2) == 0 && isdigit((unsigned char)text[2])) {
        unsigned long power = strtoul(text + 2, &end, 10);

        *number = power < 63 ? (long double)(INT64_C(1) << power) : -1;
        return end;
    }
    *number = strtold(text, &end);
    return end > text && end == text + strspn(text, "0123456789.") ? end : NULL;
}

bool size_parse(const char *text, int64_t *bytes)
{
    static const char prefixes[] = "kmgtp";
    long double number;

    text = parse_number(skip_blanks(text), &number);
    if (!text)
        return false;
    text = skip_blanks(text);
    const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
    if (prefix) {
        int step = tolower((unsigned char)*++text) == 'b' ? 1000 : 1024;

        for (const char *p = prefixes; p <= prefix; p++)
            number *= step;
        text += tolower((unsigned char)*text) == 'i';
    }
    text += tolower((unsigned char)*text) == 'b';
    if (*skip_blanks(text) || number < 0 || number >= 0x1p63L)
        return false;
    *bytes = (int64_t)(number + 0.5L);
    return number - *bytes < 1e-4L && *bytes - number < 1e-4L;
}
