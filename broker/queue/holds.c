#include "broker/queue/lanes.h"
#include "common/text.h"
#include <stdlib.h>

hold_list *queue_holds(queue *self)
{
    return &self->holds;
}

hold *queue_find_hold(const queue *self, const char *source_id)
{
    hold *each;
    TAILQ_FOREACH (each, &self->holds, entry)
        if (text_equal(each->source_id, source_id))
            return each;
    return NULL;
}

hold *queue_open_hold(queue *self, const char *source_id)
{
    hold *found = queue_find_hold(self, source_id);
    if (!found) {
        found = NEW(hold);
        SET_CHARS(found->source_id, source_id);
        TAILQ_INSERT_TAIL(&self->holds, found, entry);
    }
    return found;
}

void queue_remove_hold(queue *self, hold *removed)
{
    TAILQ_REMOVE(&self->holds, removed, entry);
    free(removed);
}

const hold *lane_held_by(const queue *self, const lane *waiting_in)
{
    const hold *found =
        waiting_in->waits_for_source ? queue_find_hold(self, waiting_in->source->name) : NULL;
    return found && (found->is_paused || found->away_since) ? found : NULL;
}

static void add_waiting(task_set *out, const lane *from, size_t most)
{
    task *each;
    for (each = TAILQ_FIRST(&from->suspects); each && out->count < most;
         each = TAILQ_NEXT(each, entry))
        *LIST_ADD(out) = each;
    for (each = TAILQ_FIRST(&from->waiting); each && out->count < most;
         each = TAILQ_NEXT(each, entry))
        *LIST_ADD(out) = each;
}

task_set queue_held_tasks(const queue *self, const hold *holding, size_t most)
{
    task_set held = {0};
    for (role which = 0; which < ROLE_COUNT; which++) {
        const tenant_lanes *tenant;
        TAILQ_FOREACH (tenant, &self->tenants[which], entry) {
            const lane *each;
            TAILQ_FOREACH (each, &tenant->lanes, entry)
                if (each->waits_for_source && text_equal(each->source->name, holding->source_id))
                    add_waiting(&held, each, most);
        }
    }
    return held;
}
