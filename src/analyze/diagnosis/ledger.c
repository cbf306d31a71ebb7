#include "analyze/diagnosis/ledger.h"

#include "analyze/match/roster.h"
#include "read/tally.h"

static struct actor *add_actor(struct ledger *ledger, const struct process *process, bool new_team)
{
    if (new_team) {
        ledger->teams[ledger->team_count] =
            (struct team){ledger->team_count, ledger->actor_count, 0};
        ledger->team_count++;
    }
    struct actor *actor = &ledger->actors[ledger->actor_count];

    *actor = (struct actor){
        .process = process,
        .index = ledger->actor_count++,
        .rank = process->rank,
        .team = &ledger->teams[ledger->team_count - 1],
    };
    actor->team->size++;
    return actor;
}

static int64_t unseen_waiting(const struct run *run, const struct process *process)
{
    if (!(process->flags & PROCESS_SUMMARY))
        return process_is_whole(process) && run->missing_ranks->len == 0 ? 0 : run->duration;
    g_autoptr(GArray) tallies = process_tallies(process);
    int64_t time = 1 + run->duration - process->end;

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);
        const struct kind *kind = tally->kind;

        if ((kind->layer == LAYER_MPI && kind->op != OP_INIT) ||
            (kind->layer == LAYER_MPI_IO && kind->traits & TRAIT_COLLECTIVE &&
             kind->op != OP_READ && kind->op != OP_WRITE))
            time += tally->counters.time;
    }
    return time;
}

/* The actor of the rank that started a process, or NULL. */
static struct actor *find_owner(const struct ledger *ledger, const struct roster *roster,
                                const struct process *child)
{
    for (int world = 0; child->owner_rank >= 0 && world < child->run->worlds; world++) {
        const struct process *owner = roster_find(roster, world, child->owner_rank);

        if (owner && (world == child->run->worlds - 1 || owner->end >= child->start))
            return ledger_actor(ledger, owner);
    }
    return NULL;
}

struct ledger *ledger_new(const struct run *run)
{
    struct ledger *ledger = g_new0(struct ledger, 1);
    struct roster *roster = roster_new(run);
    struct actor *latest = NULL, *outside = NULL;

    ledger->actors = g_new0(struct actor, run->processes->len);
    ledger->by_process = g_new0(struct actor *, run->processes->len);
    ledger->teams = g_new0(struct team, run->processes->len);
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        struct actor *actor;

        if (process->rank >= 0) {
            actor = add_actor(ledger, process, !latest || latest->process->world != process->world);
            actor->unseen_waiting = unseen_waiting(run, process);
            ledger->blind |= actor->unseen_waiting > 0;
            latest = actor;
        } else if (!(actor = find_owner(ledger, roster, process))) {
            actor = outside = outside ? outside : add_actor(ledger, process, true);
        }
        ledger->by_process[process->index] = actor;
    }
    roster_free(roster);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    g_free(ledger->actors);
    g_free(ledger->by_process);
    g_free(ledger->teams);
    g_free(ledger);
}

static struct cell *find_cell(struct account *account, uint32_t actor)
{
    if (!account->cells)
        account->cells = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct cell *cell = g_hash_table_lookup(account->cells, GUINT_TO_POINTER(actor));

    if (!cell) {
        cell = g_new(struct cell, 1);
        *cell = (struct cell){.actor = actor, .low = INT64_MAX, .next = -1};
        g_hash_table_insert(account->cells, GUINT_TO_POINTER(actor), cell);
    }
    return cell;
}

struct cell *account_cell(struct account *account, const struct actor *actor)
{
    return find_cell(account, actor->index);
}

void account_add(struct account *sum, const struct account *account, double weight)
{
    GHashTableIter iterator;
    void *value;

    if (!account->cells)
        return;
    g_hash_table_iter_init(&iterator, account->cells);
    while (g_hash_table_iter_next(&iterator, NULL, &value)) {
        const struct cell *cell = value;
        struct cell *total = find_cell(sum, cell->actor);

        total->own += cell->own * weight;
        total->waited += cell->waited * weight;
        total->blamed += cell->blamed * weight;
        total->system_time += cell->system_time * weight;
        total->bytes += cell->bytes;
        total->low = MIN(total->low, cell->low);
        total->high = MAX(total->high, cell->high);
    }
}

static int by_actor(const void *left, const void *right)
{
    const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;

    return (a->actor > b->actor) - (a->actor < b->actor);
}

GPtrArray *account_cells(const struct account *account)
{
    GPtrArray *cells = g_ptr_array_new();
    GHashTableIter iterator;
    void *cell;

    if (!account->cells)
        return cells;
    g_hash_table_iter_init(&iterator, account->cells);
    while (g_hash_table_iter_next(&iterator, NULL, &cell))
        g_ptr_array_add(cells, cell);
    g_ptr_array_sort(cells, by_actor);
    return cells;
}

void account_clear(struct account *account)
{
    g_clear_pointer(&account->cells, g_hash_table_unref);
}

static int descending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a < b) - (a > b);
}

/* An actor whose waits cannot be seen is taken to wait for the slowest, if it had the time to. */
static void guess_waiting(const struct ledger *ledger, const struct team *team,
                          struct cell *const *cells, size_t count, GArray *losses)
{
    int64_t slowest = 0;

    g_array_set_size(losses, team->size);
    for (size_t i = 0; i < count; i++) {
        g_array_index(losses, int64_t, cells[i]->actor - team->first) =
            cells[i]->own + cells[i]->waited;
        slowest = MAX(slowest, cells[i]->own);
    }
    for (uint32_t i = 0; i < team->size; i++) {
        int64_t *loss = &g_array_index(losses, int64_t, i);

        *loss += CLAMP(slowest - *loss, 0, ledger->actors[team->first + i].unseen_waiting);
    }
}

static void add_team(const struct ledger *ledger, const struct team *team,
                     struct cell *const *cells, size_t count, struct wall_time *wall)
{
    g_autoptr(GArray) losses = g_array_new(false, true, sizeof(int64_t));
    size_t upper = (team->size - 1) / 2, lower = team->size / 2;

    if (ledger->blind)
        guess_waiting(ledger, team, cells, count, losses);
    for (size_t i = 0; !ledger->blind && i < count; i++) {
        int64_t loss = cells[i]->own + cells[i]->waited;

        g_array_append_val(losses, loss);
    }
    g_array_sort(losses, descending);
    wall->upper += upper < losses->len ? g_array_index(losses, int64_t, upper) : 0;
    wall->lower += lower < losses->len ? g_array_index(losses, int64_t, lower) : 0;
}

/* Several worlds in one run are jobs that a script has started in turn, so their times add up. */
struct wall_time ledger_wall_time(const struct ledger *ledger, const struct account *account)
{
    g_autoptr(GPtrArray) sorted = account_cells(account);
    struct cell *const *cells = (struct cell **)sorted->pdata;
    struct wall_time wall = {0};

    for (size_t first = 0, last; first < sorted->len; first = last) {
        const struct team *team = ledger->actors[cells[first]->actor].team;

        for (last = first; last < sorted->len && ledger->actors[cells[last]->actor].team == team;)
            last++;
        add_team(ledger, team, cells + first, last - first, &wall);
    }
    return wall;
}
