#include "read/problems.h"

enum { SENTENCES_MAX = 20 };

void problems_init(struct problems *problems)
{
    g_mutex_init(&problems->lock);
    problems->sentences = g_ptr_array_new_with_free_func(g_free);
}

void problems_clear(struct problems *problems)
{
    g_mutex_clear(&problems->lock);
    g_ptr_array_unref(problems->sentences);
}

void problems_add(struct problems *problems, const char *format, ...)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&problems->lock);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (problems->sentences->len > SENTENCES_MAX ||
        g_ptr_array_find_with_equal_func(problems->sentences, sentence, g_str_equal, NULL))
        return;
    g_ptr_array_add(problems->sentences, problems->sentences->len < SENTENCES_MAX
                                             ? g_steal_pointer(&sentence)
                                             : g_strdup("more parts are damaged or missing"));
}

char **problems_copy(struct problems *problems)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&problems->lock);
    char **copy = g_new0(char *, problems->sentences->len + 1);

    for (guint i = 0; i < problems->sentences->len; i++)
        copy[i] = g_strdup(problems->sentences->pdata[i]);
    return copy;
}
