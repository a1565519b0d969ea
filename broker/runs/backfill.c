/* Adds the runs that an earlier version stored to the indexes by state, once and in its own time.
 */
#include "broker/runs/logic/record.h"
#include "broker/runs/state.h"
#include "broker/store/walk.h"

typedef struct {
    bool by_state;
} indexes_built;

static const shape_field built_fields[] = {{"by_state", AS_FLAG(indexes_built, by_state)}};
const shape indexes_built_shape = {SHAPE_OF(indexes_built, built_fields)};

bool state_indexes_are_whole(const runs *self)
{
    const indexes_built *built = record_find(self->indexes_built, "");
    return built && built->by_state;
}

static void on_record(void *state, findings found)
{
    runs *self = state;
    run *stored = run_from_record(found.values[0], &self->on.env->config);
    if (stored && stored->finished && !active_find(self, stored->id) &&
        !run_was_just_erased(self, stored))
        run_index_by_state(self, stored, OP_INDEX);
    run_destroy(&stored);
}

static bool visit(void *state, const char *member)
{
    runs *self = state;
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    run_fetch(self, entry.id);
    store_then(self->on.store, CHANNEL_RECORDS,
               (continuation){.handler = on_record, .state = self});
    return true;
}

static void on_tenant_done(void *state, findings found)
{
    (void)found;
    runs *self = state;
    if (--self->tenants_to_backfill == 0)
        ((indexes_built *)record_change(self->indexes_built, ""))->by_state = true;
}

/* The records of the last page are still to come. */
static void finish(void *state)
{
    store_then(((runs *)state)->on.store, CHANNEL_RECORDS,
               (continuation){.handler = on_tenant_done, .state = state});
}

void state_indexes_backfill(runs *self)
{
    static const walk_recipe index_all = {.visit = visit, .finish = finish};
    if (state_indexes_are_whole(self))
        return;
    AUTO_RECORDS record_list tenants = tenants_all(self->on.payers);
    self->tenants_to_backfill = tenants.count;
    for (size_t i = 0; i < tenants.count; i++)
        walk_index(self->on.store, run_index_key(record_name(tenants.items[i]), NULL).text, NULL,
                   &index_all, self);
}
