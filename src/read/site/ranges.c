#include "read/site/ranges.h"

static int compare_starts(const void *a, const void *b)
{
    uint64_t first = ((const struct address_range *)a)->start;
    uint64_t second = ((const struct address_range *)b)->start;

    return (first > second) - (first < second);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
}

const void *ranges_find(const GArray *ranges, uint64_t address)
{
    const struct address_range *all = (const struct address_range *)ranges->data;
    guint low = 0, high = ranges->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < all[low - 1].end ? all[low - 1].owner : NULL;
}
