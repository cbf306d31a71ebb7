/* ranges.h - finds which of many ranges of addresses holds one. */
#pragma once
#include <glib.h>
#include <stdint.h>

struct address_range {
    uint64_t start, end;
    const void *owner;
};

/* `ranges` is an array of struct address_range. */
void ranges_sort(GArray *ranges);
/* The owner of the range that holds `address`, or NULL. */
const void *ranges_find(const GArray *ranges, uint64_t address);
