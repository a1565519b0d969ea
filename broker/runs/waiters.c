/* Calls that wait for a run to end. */
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

enum { WAITERS_MAX = 1000 };

static call *take_first(active_run *active)
{
    call *taken = TAILQ_FIRST(&active->waiters);
    if (taken) {
        TAILQ_REMOVE(&active->waiters, taken, waiting);
        active->waiter_count--;
    }
    return taken;
}

void reply_when_finished(runs *self, call *asked, const run *awaited)
{
    if (awaited->finished) {
        reply_with_run(self, asked, awaited);
        return;
    }
    active_run *active = active_find(self, awaited->id);
    /* Clients that have gone are never heard of, so the oldest waiter gives way. */
    if (active->waiter_count == WAITERS_MAX)
        refuse(take_first(active), KIND_OVERLOADED, "more than %d requests wait for this run",
               WAITERS_MAX);
    TAILQ_INSERT_TAIL(&active->waiters, asked, waiting);
    active->waiter_count++;
    if (active->list || !call_flag(asked, "progress"))
        return;
    message *progress = run_message(self, "progress", asked, awaited);
    store_then_send(self->on.store, &asked->from, &progress);
}

void waiters_report_progress(const active_run *active)
{
    const runs *self = active->owner;
    if (active->list)
        return;
    const call *waiter;
    TAILQ_FOREACH (waiter, &active->waiters, waiting) {
        if (!call_flag(waiter, "progress") || !accounts_key_stands(self->on.payers, &waiter->who) ||
            !may_see(self, &waiter->who, active->run))
            continue;
        AUTO_MESSAGE message *progress = run_message(self, "progress", waiter, active->run);
        env_send(self->on.env, &waiter->from, progress);
    }
}

/* The run's end is stored, so these replies need not wait for anything else. */
void waiters_answer(active_run *active)
{
    runs *self = active->owner;
    const step_output *rows = run_answer(active->run);
    bytes *held = rows ? active_held(active, rows->part.name) : NULL;
    for (call *waiter; (waiter = take_first(active));) {
        if (!accounts_key_stands(self->on.payers, &waiter->who)) {
            refuse(waiter, KIND_UNAUTHORIZED, "the API key has been revoked, or has expired");
        } else if (!may_see(self, &waiter->who, active->run)) {
            failure why;
            explain_uncovered(&why);
            refuse_with(waiter, &why);
        } else if (rows && !(held && takes_table_as_it_is(waiter, rows))) {
            reply_with_run(self, waiter, active->run);
        } else {
            message *outcome = run_message(self, "reply", waiter, active->run);
            if (held)
                message_add_part(outcome, held);
            reply_at_once(waiter, &outcome);
        }
    }
}

void active_discard(active_run *active, const char *reason)
{
    runs *self = active->owner;
    run_erase(self, active->run); /* first, so that the refusals follow it */
    for (call *waiter; (waiter = take_first(active));)
        refuse(waiter, KIND_CANCELLED, "%s", reason);
    active_free(active);
}

void run_delete(runs *self, const run *deleted)
{
    cache_forget(self->on.replies, deleted->source_id, &deleted->cached, deleted->created,
                 deleted->finished ? deleted->finished : self->on.env->now);
    active_run *active = active_find(self, deleted->id);
    if (active && active->run->created == deleted->created)
        active_discard(active, "the run was deleted");
    else if (!active)
        run_erase(self, deleted);
}
