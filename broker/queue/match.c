/* Matches waiting tasks with workers. */
#include "broker/queue/lanes.h"
#include "common/json.h"
#include "common/text.h"

static const source_options *binding_options(const task *waiting)
{
    static const source_options none;
    return waiting->role == ROLE_EXECUTOR && waiting->options ? waiting->options : &none;
}

int64_t lane_room(const lane *self, const task *next)
{
    int64_t cap = binding_options(next)->max_concurrent;
    return cap > 0 ? cap - self->running : INT64_MAX;
}

static bool is_serving(const worker *self, role which)
{
    return self->role == which && !self->said.draining && !self->gone_since;
}

static bool has_ability(const worker *self, const char *ability)
{
    return text_list_has(&self->said.abilities, ability) ||
           (self->said.traces && text_equal(ability, ABILITY_TRACES));
}

static bool suits(const worker *self, const task *waiting)
{
    const char *site = binding_options(waiting)->site;
    return is_serving(self, waiting->role) && (!site || text_equal(site, self->said.site)) &&
           (!waiting->ability || has_ability(self, waiting->ability)) &&
           !text_list_has(&waiting->tried, self->said.id);
}

bool queue_can_serve(const queue *self, const task *waiting)
{
    const worker *each;
    TAILQ_FOREACH (each, &self->workers, entry)
        if (suits(each, waiting))
            return true;
    return false;
}

static bool is_isolating(const worker *self)
{
    const lease *first = TAILQ_FIRST(&self->leases);
    return first && first->alone;
}

static int64_t free_slots(const worker *self)
{
    return is_isolating(self) || self->running > self->said.slots
               ? 0
               : self->said.slots - self->running;
}

static bool failed_lately(const worker *self, const task *waiting, int64_t now)
{
    return field_integer(self->unreachable, waiting->lane->source_id, 0) > now;
}

/* The least busy suitable worker, even a full one. One that has failed to reach the source comes
 * last. */
static worker *best_worker(queue *self, const task *waiting, const worker *excluded, int64_t now)
{
    worker *best = NULL;
    worker *each;
    TAILQ_FOREACH (each, &self->workers, entry) {
        if (each == excluded || !suits(each, waiting))
            continue;
        int preference =
            best ? failed_lately(best, waiting, now) - failed_lately(each, waiting, now) : 1;
        if (preference > 0 || (preference == 0 && free_slots(each) > free_slots(best)))
            best = each;
    }
    return best;
}

static task *first_suspect(const queue *self, role which)
{
    const tenant_lanes *tenant;
    TAILQ_FOREACH (tenant, &self->tenants[which], entry) {
        const lane *each;
        TAILQ_FOREACH (each, &tenant->lanes, entry) {
            task *first = TAILQ_FIRST(&each->suspects);
            if (first && lane_room(each, first) > 0 && queue_can_serve(self, first))
                return first;
        }
    }
    return NULL;
}

/* One worker of a role at a time runs suspects, so that the rest of the queue keeps moving. */
static worker *isolation_worker(queue *self, const task *suspect)
{
    worker *emptiest = NULL;
    worker *each;
    TAILQ_FOREACH (each, &self->workers, entry) {
        if (!suits(each, suspect))
            continue;
        if (is_isolating(each))
            return each;
        if (!emptiest || each->running < emptiest->running)
            emptiest = each;
    }
    return emptiest;
}

static int64_t count_free_slots(const queue *self, role which, const worker *excluded)
{
    int64_t count = 0;
    const worker *each;
    TAILQ_FOREACH (each, &self->workers, entry)
        if (each != excluded && is_serving(each, which))
            count += free_slots(each);
    return count;
}

/* A source that has stalled must not sit in every executor slot. The more it holds, the more it
 * leaves, so that a second stalled source also leaves one. */
static int64_t slots_to_leave(const lane *self)
{
    enum { MANY_RUNNING = 4 };
    if (self->running == 0)
        return 0;
    return self->running < MANY_RUNNING ? 1 : 2;
}

task *queue_next(queue *self, role which, bool many_sources, int64_t now, worker **chosen)
{
    task *suspect = self->suspect_count[which] ? first_suspect(self, which) : NULL;
    worker *emptying = suspect ? isolation_worker(self, suspect) : NULL;
    if (emptying && emptying->running == 0) {
        *chosen = emptying;
        return suspect;
    }
    int64_t vacant =
        TAILQ_EMPTY(&self->tenants[which]) ? 0 : count_free_slots(self, which, emptying);
    if (vacant == 0)
        return NULL;

    bool shares_slots = many_sources && which == ROLE_EXECUTOR;
    const tenant_lanes *tenant;
    TAILQ_FOREACH (tenant, &self->tenants[which], entry) {
        const lane *each;
        TAILQ_FOREACH (each, &tenant->lanes, entry) {
            task *first = TAILQ_FIRST(&each->waiting);
            if (!first || lane_room(each, first) <= 0 ||
                (shares_slots && vacant <= slots_to_leave(each)))
                continue;
            *chosen = best_worker(self, first, emptying, now);
            if (*chosen && free_slots(*chosen) > 0)
                return first;
        }
    }
    return NULL;
}
