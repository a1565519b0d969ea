/* How much waits, and why. */
#include "broker/queue/lanes.h"
#include "common/text.h"

static void note_age(queue_figures *figures, const task *waiting, int64_t now)
{
    if (now - waiting->queued > figures->oldest)
        figures->oldest = now - waiting->queued;
}

static void measure_lane(const queue *self, const lane *measured, int64_t now,
                         queue_figures *figures)
{
    figures->running += measured->running;
    figures->depth += measured->depth;
    const task *suspect = TAILQ_FIRST(&measured->suspects);
    if (suspect)
        note_age(figures, suspect, now);
    /* Urgent tasks stand before the oldest one. Behind it, each is younger than the last. */
    const task *first = TAILQ_FIRST(&measured->waiting);
    for (const task *each = first; each; each = TAILQ_NEXT(each, entry)) {
        note_age(figures, each, now);
        if (!each->urgent)
            break;
    }
    if (!first)
        first = suspect;
    if (!first)
        return;

    int64_t room = lane_room(self, measured, first);
    int64_t runnable = room < 0 ? 0 : room < measured->depth ? room : measured->depth;
    figures->runnable += runnable;
    const hold *holding = lane_held_by(self, measured);
    if (holding && holding->is_paused)
        figures->source_paused += measured->depth;
    else if (holding)
        figures->source_away += measured->depth;
    else if (!queue_can_serve(self, first))
        figures->no_worker += measured->depth;
    else if (runnable == 0)
        figures->source_cap += measured->depth;
}

static void measure_worker(const worker *measured, const char *tenant_name, int64_t now,
                           queue_figures *figures)
{
    figures->workers += !measured->gone_since;
    figures->slots += measured->gone_since ? 0 : measured->said.slots;
    const lease *held;
    TAILQ_FOREACH (held, &measured->leases, entry)
        if (held->wait_until > now && (!tenant_name || text_equal(lease_tenant(held), tenant_name)))
            figures->provider_backoff++;
}

queue_figures queue_measure(const queue *self, role which, const char *tenant_name, int64_t now)
{
    queue_figures figures = {0};
    const tenant_lanes *owner;
    TAILQ_FOREACH (owner, &self->tenants[which], entry) {
        if (tenant_name && !text_equal(owner->name, tenant_name))
            continue;
        const lane *each;
        TAILQ_FOREACH (each, &owner->lanes, entry)
            measure_lane(self, each, now, &figures);
    }
    const worker *each;
    TAILQ_FOREACH (each, &self->workers, entry)
        if (each->role == which)
            measure_worker(each, tenant_name, now, &figures);
    const task *parked;
    TAILQ_FOREACH (parked, &self->parked, entry)
        figures.parked +=
            parked->role == which && (!tenant_name || text_equal(parked->tenant, tenant_name));
    figures.depth += figures.parked;
    /* More planners would only wait for the same provider. */
    if (figures.provider_backoff > 0)
        figures.runnable = 0;
    return figures;
}
