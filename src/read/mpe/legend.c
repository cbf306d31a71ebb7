#include "read/mpe/legend.h"

#include <string.h>

#include "format/mpe.h"

struct legend {
    GHashTable *entries; /* by id */
    GPtrArray *memory;
};

/* ROMIO logs these without describing them. Each phase ends with the id after its start. */
static const struct {
    int32_t start;
    const char *name;
} romio_phases[] = {
    {1, "open"},
    {3, "read"},
    {5, "write"},
    {7, "communication"},
    {9, "close"},
    {11, "seek"},
    {13, "computation"},
    {5000, "access bounds"},
    {5004, "file domains"},
    {5006, "aggregator's file read"},
    {5008, "aggregator's file write"},
    {5010, "collective read"},
    {5012, "collective write"},
    {5014, "exchange file views"},
    {5016, "build aggregator requests"},
    {5018, "build client requests"},
    {5024, "split requests by aggregator"},
    {5026, "exchange request lists"},
    {5028, "flatten offsets and lengths"},
    {5032, "data exchange"},
    {5034, "contiguous read"},
    {5036, "contiguous write"},
    {5038, "client data exchange"},
    {5040, "pre-build client requests"},
};
enum { ROMIO_PROFILE_FIRST = 5000, ROMIO_PROFILE_LAST = 5041 };

struct legend *legend_new(void)
{
    struct legend *legend = g_new(struct legend, 1);

    legend->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    legend->memory = g_ptr_array_new_with_free_func(g_free);
    return legend;
}

void legend_free(void *object)
{
    struct legend *legend = object;

    g_hash_table_unref(legend->entries);
    g_ptr_array_unref(legend->memory);
    g_free(legend);
}

const struct legend_entry *legend_find(const struct legend *legend, int32_t id)
{
    return g_hash_table_lookup(legend->entries, GINT_TO_POINTER(id));
}

static struct legend_entry *entry_of(struct legend *legend, int32_t id)
{
    struct legend_entry *entry = g_hash_table_lookup(legend->entries, GINT_TO_POINTER(id));

    if (!entry) {
        entry = g_new0(struct legend_entry, 1);
        g_hash_table_insert(legend->entries, GINT_TO_POINTER(id), entry);
    }
    return entry;
}

static void *keep(struct legend *legend, void *memory)
{
    g_ptr_array_add(legend->memory, memory);
    return memory;
}

static bool has_meaning(const struct legend_entry *entry)
{
    return entry->starts || entry->ends || entry->single;
}

/* What was only handed out gives way to a description, and a single event to a state. */
static struct legend_entry *claim(struct legend *legend, int32_t id, bool described)
{
    struct legend_entry *entry = entry_of(legend, id);

    if (!entry->described)
        entry->starts = entry->ends = NULL;
    entry->single = NULL;
    entry->described = described;
    return entry;
}

static void add_item(struct legend *legend, struct legend_item item, bool described)
{
    if (!described &&
        (has_meaning(entry_of(legend, item.start)) || has_meaning(entry_of(legend, item.final))))
        return;
    if (!*item.name)
        item.name = keep(legend, item.start == item.final
                                     ? g_strdup_printf(MPE_EVENT_NAME, item.start)
                                     : g_strdup_printf("state %d/%d", item.start, item.final));
    const struct legend_item *kept = keep(legend, g_memdup2(&item, sizeof item));

    if (item.start == item.final) {
        *entry_of(legend, item.start) =
            (struct legend_entry){.single = kept, .described = described};
    } else {
        claim(legend, item.start, described)->starts = kept;
        claim(legend, item.final, described)->ends = kept;
    }
}

static const char *next_text(const struct definition *description, const char *text)
{
    text += strlen(text);
    return text < description->bytes + description->size ? text + 1 : text;
}

void legend_add(struct legend *legend, const struct definition *description)
{
    int64_t sort = description->numbers[0];
    struct legend_item item = {.start = (int32_t)description->numbers[1],
                               .name = description->bytes};

    item.final = sort == DESCRIBES_STATE ? (int32_t)description->numbers[2] : item.start;
    item.color = next_text(description, item.name);
    item.format = next_text(description, item.color);
    if (sort == DESCRIBES_USE)
        entry_of(legend, item.start);
    else if (sort == DESCRIBES_STATE || sort == DESCRIBES_EVENT)
        add_item(legend, item, description->size > 0);
}

static const char *romio_phase(int64_t start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(romio_phases); i++)
        if (romio_phases[i].start == start)
            return romio_phases[i].name;
    return NULL;
}

static void presume(struct legend *legend, int32_t start, int32_t final)
{
    const char *phase = start == final ? NULL : romio_phase(start);
    const char *name = phase ? keep(legend, g_strconcat("ROMIO: ", phase, NULL)) : "";

    add_item(legend, (struct legend_item){start, final, name, "", ""}, false);
}

static bool awaits_meaning(const struct legend *legend, int32_t id)
{
    const struct legend_entry *entry = legend_find(legend, id);

    return entry && !has_meaning(entry);
}

static int compare_ids(const void *a, const void *b)
{
    return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) - (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}

/* Pairing each row of consecutive ids from its lowest suits both (1, 2) and (2k, 2k + 1). */
void legend_complete(struct legend *legend)
{
    g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(legend->entries), compare_ids);

    for (const GList *item = ids; item; item = item->next) {
        int32_t id = GPOINTER_TO_INT(item->data);
        bool romio_end = id > ROMIO_PROFILE_FIRST && id <= ROMIO_PROFILE_LAST && id % 2;

        /* Some of ROMIO's drivers log an end whose start they never log. */
        if (romio_end && romio_phase(id - 1))
            presume(legend, id - 1, id);
        else if (!romio_end && id < INT32_MAX && awaits_meaning(legend, id + 1))
            presume(legend, id, id + 1);
        presume(legend, id, id);
    }
}
