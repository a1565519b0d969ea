#include "broker/queue/outages.h"
#include "broker/queue/lanes.h"
#include "broker/queue/state.h"
#include <stdlib.h>

enum {
    AVOID_UNREACHING_EXECUTOR = 60 * SECOND,
    FIRST_DELAY = 100 * MS,
    LONGEST_DELAY = 2 * SECOND,
    DELAY_WITH_NOBODY_WAITING = 15 * SECOND,
    /* After this long with no failure, a source's backoff and ceiling are forgotten. */
    CALM = 5 * SECOND,
};

static void note_failure(const dispatcher *self, hold *holding, const failure *why)
{
    holding->last = *why;
    holding->failed_at = self->env->now;
    holding->delay = holding->delay ? 2 * holding->delay : FIRST_DELAY;
    if (holding->delay > LONGEST_DELAY)
        holding->delay = LONGEST_DELAY;
}

void outage_begin(dispatcher *self, const char *source_id, const failure *why)
{
    hold *holding = queue_open_hold(self->queue, source_id);
    if (holding->away_since)
        return;
    holding->away_since = self->env->now;
    note_failure(self, holding, why);
}

static void give_up(const dispatcher *self, task *waiting, failure why)
{
    failure_reword(&why, KIND_SOURCE_UNAVAILABLE,
                   "the database stayed out of reach for %g s (ASKQ_SOURCE_PATIENCE): %s",
                   (double)self->env->config.source_patience / SECOND, why.message);
    task_finish_with(waiting, &why);
}

static bool is_out_of_patience(const dispatcher *self, const task *waiting)
{
    return self->env->now - waiting->troubled_since >= self->env->config.source_patience;
}

/* Tells whether another executor is left to try. */
static bool try_elsewhere(dispatcher *self, const worker *failed, task *retried)
{
    text_list_add(&retried->tried, failed->said.id);
    if (!queue_can_serve(self->queue, retried))
        return false;
    retry_task(self, retried, false);
    return true;
}

static int64_t count_running(const dispatcher *self, const char *source_id)
{
    int64_t count = 0;
    const worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        const lease *held;
        TAILQ_FOREACH (held, &each->leases, entry)
            count += each->role == ROLE_EXECUTOR && held->lane &&
                     strcmp(held->lane->source->name, source_id) == 0;
    }
    return count;
}

static void wait_for_source(dispatcher *self, task *failed, const failure *why)
{
    text_list_release(&failed->tried);
    if (!failed->troubled_since)
        failed->troubled_since = self->env->now;
    /* A source that is serving others is only full: it gets no more at a time than it has now. */
    int64_t served = why->cause == CAUSE_BUSY ? count_running(self, failed->source_id) : 0;
    if (served > 0) {
        hold *holding = queue_open_hold(self->queue, failed->source_id);
        holding->ceiling = served;
        holding->failed_at = self->env->now;
    } else {
        outage_begin(self, failed->source_id, why);
    }
    if (is_out_of_patience(self, failed))
        give_up(self, failed, *why);
    else
        retry_task(self, failed, false);
}

bool outage_absorbs(dispatcher *self, worker *holder, task *ended, const message *result)
{
    const json_t *error = field(result->head, "error");
    if (!error) {
        json_object_del(holder->unreachable, ended->source_id);
        return false;
    }
    failure why;
    failure_from_json(&why, error);
    /* The task itself may be what brings down its process, or the server's. */
    bool was_cut_off = why.cause == CAUSE_INTERRUPTED ||
                       (why.cause == CAUSE_UNREACHABLE && field_flag(result->head, "interrupted"));
    if (was_cut_off && ++ended->interruptions >= ATTEMPTS_MAX)
        return false;
    if (why.cause == CAUSE_INTERRUPTED) {
        retry_task(self, ended, false);
        return true;
    }
    if (holder->role != ROLE_EXECUTOR || !failure_is_outage(&why))
        return false;
    if (ended->source_id[0])
        field_set_integer(holder->unreachable, ended->source_id,
                          self->env->now + AVOID_UNREACHING_EXECUTOR);
    if (try_elsewhere(self, holder, ended))
        return true;
    if (!ended->waits_for_source)
        return false;
    wait_for_source(self, ended, &why);
    return true;
}

void outage_set_paused(dispatcher *self, const char *source_id, bool is_paused)
{
    hold *holding = queue_open_hold(self->queue, source_id);
    bool resumes = holding->is_paused && !is_paused;
    /* A pause uses up no patience. */
    task_set held = queue_held_tasks(self->queue, holding, resumes ? SIZE_MAX : 0);
    for (size_t i = 0; i < held.count; i++)
        held.items[i]->troubled_since = 0;
    free((void *)held.items);
    if (resumes && holding->away_since)
        holding->away_since = self->env->now;
    holding->is_paused = is_paused;
}

static bool is_due(const dispatcher *self, const hold *holding)
{
    int64_t waited = self->env->now - holding->failed_at;
    if (!holding->away_since || holding->is_paused || holding->is_being_tried ||
        waited < holding->delay)
        return false;
    task_set held = queue_held_tasks(self->queue, holding, 1);
    free((void *)held.items);
    return held.count > 0 || waited >= DELAY_WITH_NOBODY_WAITING;
}

const char *outage_next_to_try(dispatcher *self)
{
    for (hold *next = TAILQ_FIRST(queue_holds(self->queue)), *current; (current = next);) {
        next = TAILQ_NEXT(current, entry);
        bool is_calm = self->env->now - current->failed_at > CALM;
        if (is_due(self, current)) {
            current->is_being_tried = true;
            return current->source_id;
        }
        if (is_calm && !current->away_since && !current->is_paused)
            queue_remove_hold(self->queue, current);
    }
    return NULL;
}

/* Ending one task may free others of its run. So they are first set apart in a list, which a task
 * leaves when it is withdrawn. */
static void fail_impatient(dispatcher *self, const hold *holding)
{
    task_set held = queue_held_tasks(self->queue, holding, SIZE_MAX);
    for (size_t i = 0; i < held.count; i++)
        if (self->env->now - held.items[i]->queued >= self->env->config.source_patience)
            queue_set_apart(self->queue, held.items[i]);
    free((void *)held.items);
    for (task *first; (first = TAILQ_FIRST(&self->queue->apart.waiting));) {
        queue_withdraw(self->queue, first);
        give_up(self, first, holding->last);
    }
}

void outage_tried(dispatcher *self, const char *source_id, const failure *error)
{
    hold *holding = queue_find_hold(self->queue, source_id);
    if (!holding)
        return;
    holding->is_being_tried = false;
    /* After any other error, the tasks are let go to meet it and tell of it. */
    if (!error || !failure_is_outage(error)) {
        holding->away_since = 0;
        holding->failed_at = self->env->now;
        return;
    }
    note_failure(self, holding, error);
    if (holding->away_since && !holding->is_paused &&
        self->env->now - holding->away_since >= self->env->config.source_patience)
        fail_impatient(self, holding);
}

void outage_forget(dispatcher *self, const char *source_id)
{
    hold *holding = queue_find_hold(self->queue, source_id);
    if (holding)
        queue_remove_hold(self->queue, holding);
}

bool outage_is_on(const dispatcher *self, const char *source_id)
{
    const hold *holding = queue_find_hold(self->queue, source_id);
    return holding && holding->away_since;
}

int64_t outage_count(const dispatcher *self)
{
    int64_t count = 0;
    const hold *each;
    TAILQ_FOREACH (each, queue_holds(self->queue), entry)
        count += each->away_since && !each->is_paused;
    return count;
}

const char *outage_reason(const dispatcher *self, const task *waiting)
{
    const hold *holding = waiting->lane ? lane_held_by(self->queue, waiting->lane) : NULL;
    if (!holding)
        return NULL;
    return holding->is_paused ? "the database is paused" : "the database is out of reach";
}
