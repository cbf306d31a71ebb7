#include "read/mpe/roles.h"

#include <string.h>

#include "read/mpe/legend.h"
#include "read/private.h"

static bool has_events(const struct run *run)
{
    for (guint i = 0; i < run->kinds->len; i++)
        if (((const struct kind *)run->kinds->pdata[i])->op == OP_EVENT)
            return true;
    return false;
}

static GPtrArray *descriptions_of(const struct process *process)
{
    GPtrArray *descriptions = g_ptr_array_new();

    for (int64_t id = 1; id < process_id_limit(process); id++) {
        const struct definition *definition = process_definition(process, id);

        if (definition && definition->tag == DEF_DESCRIPTION &&
            definition->count >= DESCRIPTION_NUMBERS)
            g_ptr_array_add(descriptions, (void *)definition);
    }
    return descriptions;
}

static void add_all(struct legend *legend, const GPtrArray *descriptions)
{
    for (guint i = 0; i < descriptions->len; i++)
        legend_add(legend, descriptions->pdata[i]);
}

static int64_t add_text(struct process *process, const char *text)
{
    struct definition definition = {DEF_TEXT, 0, strlen(text), (int64_t[]){0}, text};

    return *text ? definitions_add((struct run *)process->run, process, &definition) : 0;
}

static int64_t add_half_name(struct process *process, const char *name, const char *lack)
{
    g_autofree char *text = g_strdup_printf("%s (%s)", name, lack);

    return add_text(process, text);
}

static struct caption add_caption(struct process *process, const struct legend_item *item)
{
    return (struct caption){add_text(process, item->name), add_text(process, item->color),
                            add_text(process, item->format)};
}

static const struct kind *add_kind(struct process *process, const char *name, enum op op,
                                   unsigned traits)
{
    static const enum field fields[] = {[MPE_NAME] = FIELD_NAME,
                                        [MPE_COLOR] = FIELD_COLOR,
                                        [MPE_DATA] = FIELD_DATA,
                                        [MPE_END_DATA] = FIELD_END_DATA};
    const int64_t numbers[] = {LAYER_USER,           op,          traits,
                               G_N_ELEMENTS(fields), 0,           TYPE_REFERENCE,
                               TYPE_REFERENCE,       TYPE_NUMBER, TYPE_NUMBER};
    g_autoptr(GString) names = g_string_new(name);

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        g_string_append(g_string_append_c(names, '\0'), field_names[fields[i]]);
    struct definition definition = {DEF_KIND, G_N_ELEMENTS(numbers), names->len, numbers,
                                    names->str};
    return process_kind(process, definitions_add((struct run *)process->run, process, &definition));
}

static void fill_role(struct role *role, struct process *process, const struct legend_entry *entry)
{
    role->starts = entry->starts;
    role->ends = entry->ends;
    if (entry->single)
        role->started = add_caption(process, entry->single);
    if (entry->starts) {
        role->started = add_caption(process, entry->starts);
        role->never_ended = add_half_name(process, entry->starts->name, "never ended");
    }
    if (entry->ends) {
        role->ended_id = entry->ends->start;
        role->ended = add_caption(process, entry->ends);
        role->never_started = add_half_name(process, entry->ends->name, "never started");
    }
}

/* A process's own description goes before the others', since ranks may number ids differently. */
static void assign_roles(struct process *process, const GPtrArray *descriptions,
                         const struct legend *of_world)
{
    struct legend *own = legend_new();
    struct role blank = {0};

    add_all(own, descriptions);
    for (guint i = 0; i < descriptions->len; i++) {
        const int64_t *numbers = ((const struct definition *)descriptions->pdata[i])->numbers;

        if (numbers[0] != DESCRIBES_USE)
            continue;
        if (!process->data->mpe_roles) {
            process->data->mpe_roles = g_hash_table_new_full(NULL, NULL, NULL, g_free);
            blank.state_kind = add_kind(process, "state", OP_STATE, 0);
            blank.mark_kind = add_kind(process, "mark", OP_MARK, TRAIT_INSTANT);
        }
        struct role *role = g_memdup2(&blank, sizeof blank);
        role->id = (int32_t)numbers[1];
        const struct legend_entry *entry = legend_find(own, role->id);
        fill_role(role, process, entry->described ? entry : legend_find(of_world, role->id));
        g_hash_table_insert(process->data->mpe_roles, GSIZE_TO_POINTER(numbers[2]), role);
    }
    legend_free(own);
}

/* Processes without MPI share the first legend. */
static guint legend_index(const struct process *process)
{
    while (process->world < 0 && process->data->parent)
        process = process->data->parent;
    return (guint)(process->world + 1);
}

void mpe_assign_roles(struct run *run)
{
    if (!has_events(run))
        return;
    g_autoptr(GPtrArray) legends = g_ptr_array_new_with_free_func(legend_free);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    struct process **processes = (struct process **)run->processes->pdata;

    for (int i = 0; i <= run->worlds; i++)
        g_ptr_array_add(legends, legend_new());
    for (guint i = 0; i < run->processes->len; i++) {
        g_ptr_array_add(lists, descriptions_of(processes[i]));
        add_all(legends->pdata[legend_index(processes[i])], lists->pdata[i]);
    }
    for (guint i = 0; i < legends->len; i++)
        legend_complete(legends->pdata[i]);
    for (guint i = 0; i < run->processes->len; i++)
        assign_roles(processes[i], lists->pdata[i], legends->pdata[legend_index(processes[i])]);
}

const struct role *mpe_role(const struct process *process, int64_t name)
{
    GHashTable *roles = process->data->mpe_roles;

    return roles ? g_hash_table_lookup(roles, GSIZE_TO_POINTER(name)) : NULL;
}
