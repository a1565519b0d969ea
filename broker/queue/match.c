/* Matches waiting tasks with workers. */
#include "broker/base/config.h"
#include "broker/queue/lanes.h"
#include "common/json.h"
#include "common/text.h"

static const source_options *binding_options(const task *waiting)
{
    static const source_options none;
    return waiting->role == ROLE_EXECUTOR && waiting->options ? waiting->options : &none;
}

int64_t lane_room(const queue *self, const lane *waiting_in, const task *next)
{
    if (lane_held_by(self, waiting_in))
        return 0;
    int64_t cap = binding_options(next)->max_concurrent;
    const hold *found = next->role == ROLE_EXECUTOR ? queue_find_hold(self, next->source_id) : NULL;
    if (found && found->ceiling > 0 && (cap == 0 || found->ceiling < cap))
        cap = found->ceiling;
    return cap > 0 ? cap - waiting_in->source->running : INT64_MAX;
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
           (!waiting->needs_grants || has_ability(self, ABILITY_GRANTS)) &&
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
    return field_integer(self->unreachable, waiting->source_id, 0) > now;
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
            if (first && lane_room(self, each, first) > 0 && queue_can_serve(self, first))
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

/* Lanes are met in the order of their turns, so of equals the first keeps its claim. */
static bool has_better_claim(const lane *self, const lane *other)
{
    if (self->owner != other->owner)
        return self->owner->running < other->owner->running;
    if (self->user->running != other->user->running)
        return self->user->running < other->user->running;
    return self->user->last_turn < other->user->last_turn;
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
    task *best = NULL;
    const tenant_lanes *tenant;
    TAILQ_FOREACH (tenant, &self->tenants[which], entry) {
        const lane *each;
        TAILQ_FOREACH (each, &tenant->lanes, entry) {
            task *first = TAILQ_FIRST(&each->waiting);
            if (!first || (best && !has_better_claim(each, best->lane)) ||
                lane_room(self, each, first) <= 0 ||
                (shares_slots && vacant <= slots_to_leave(each)))
                continue;
            worker *taker = best_worker(self, first, emptying, now);
            if (taker && free_slots(taker) > 0) {
                *chosen = taker;
                best = first;
            }
        }
    }
    return best;
}

/* Waiting and running for this long is what makes a task starved, and another long. */
enum { FAIR_WAIT = 500 * MS };

/* With a lead of one, the two would only change places. So everyone keeps a task, and gets on. */
static bool holds_more_than(const lane *self, const lane *other)
{
    if (self->owner != other->owner)
        return self->owner->running >= other->owner->running + 2;
    return self->user->running >= other->user->running + 2;
}

static bool is_in_the_way(const lease *held, const task *starved, bool needs_source, int64_t now)
{
    /* A tenant's errands, most of which nobody asked for, never stop its own people's tasks. */
    if (!held->task || (!starved->user && held->lane->owner == starved->lane->owner))
        return false;
    return now - held->began >= FAIR_WAIT && holds_more_than(held->lane, starved->lane) &&
           (!needs_source || held->lane->source == starved->lane->source);
}

/* The youngest, since it has the least work to lose. */
static lease *lease_in_the_way(queue *self, const task *starved, int64_t now)
{
    int64_t room = lane_room(self, starved->lane, starved);
    if (room < 0 || lane_held_by(self, starved->lane))
        return NULL;
    const worker *preferred = best_worker(self, starved, NULL, now);
    lease *youngest = NULL;
    const worker *each;
    TAILQ_FOREACH (each, &self->workers, entry) {
        bool would_take_it = suits(each, starved) && failed_lately(each, starved, now) ==
                                                         failed_lately(preferred, starved, now);
        lease *held;
        TAILQ_FOREACH (held, &each->leases, entry)
            if (would_take_it && is_in_the_way(held, starved, room == 0, now) &&
                (!youngest || held->began >= youngest->began))
                youngest = held;
    }
    return youngest;
}

static bool is_reclaiming(const queue *self, role which)
{
    const worker *each;
    TAILQ_FOREACH (each, &self->workers, entry) {
        const lease *held;
        TAILQ_FOREACH (held, &each->leases, entry)
            if (held->is_reclaimed && is_serving(each, which))
                return true;
    }
    return false;
}

lease *queue_overstayer(queue *self, role which, bool many_sources, int64_t now)
{
    if (self->suspect_count[which] > 0 || is_reclaiming(self, which))
        return NULL;
    bool shares_slots = many_sources && which == ROLE_EXECUTOR;
    int64_t vacant = count_free_slots(self, which, NULL);
    const tenant_lanes *tenant;
    TAILQ_FOREACH (tenant, &self->tenants[which], entry) {
        const lane *each;
        TAILQ_FOREACH (each, &tenant->lanes, entry) {
            const task *first = TAILQ_FIRST(&each->waiting);
            if (!first || now - first->queued < FAIR_WAIT ||
                (shares_slots && vacant < slots_to_leave(each)))
                continue;
            lease *found = lease_in_the_way(self, first, now);
            if (found)
                return found;
        }
    }
    return NULL;
}
