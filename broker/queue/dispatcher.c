/* A task's way to a worker, and back. */
#include "broker/queue/state.h"
#include <assert.h>
#include <stdlib.h>

/* Long enough for live workers to find this broker and say what they are running. */
enum { ADOPTION_WINDOW = 1500 * MS };

dispatcher *dispatcher_new(const broker_env *env)
{
    dispatcher *self = NEW(dispatcher);
    *self = (dispatcher){
        .env = env,
        .queue = queue_new(),
        /* Counting from the time keeps these leases apart from an earlier broker's. */
        .first_lease = env->now,
        .next_lease = env->now,
        .gives_out_from = INT64_MAX,
    };
    return self;
}

void dispatcher_destroy(dispatcher **self)
{
    queue_destroy(&(*self)->queue);
    free(*self);
    *self = NULL;
}

void dispatcher_open(dispatcher *self, bool has_resumed, task_finder *find, void *context)
{
    self->opened_at = self->env->now;
    self->gives_out_from = self->env->now + (has_resumed ? ADOPTION_WINDOW : 0);
    self->find = find;
    self->find_context = context;
}

int64_t dispatcher_opened_at(const dispatcher *self)
{
    return self->opened_at;
}

queue *dispatcher_queue(const dispatcher *self)
{
    return self->queue;
}

void send_to_worker(dispatcher *self, worker *to, const message *outgoing)
{
    if (!env_send(self->env, &to->peer, outgoing) && !to->gone_since)
        to->gone_since = self->env->now;
}

void send_cancel(dispatcher *self, const lease *held)
{
    AUTO_MESSAGE message *cancel = message_new("cancel");
    field_set_integer(cancel->head, "lease", held->id);
    send_to_worker(self, held->holder, cancel);
}

void dispatcher_withdraw(dispatcher *self, task *withdrawn)
{
    if (withdrawn->lane || withdrawn->parked)
        queue_withdraw(self->queue, withdrawn);
    if (withdrawn->lease) {
        withdrawn->lease->task = NULL;
        send_cancel(self, withdrawn->lease);
        withdrawn->lease = NULL;
    }
    text_list_release(&withdrawn->tried);
}

void task_finish_with(task *failed, const failure *why)
{
    AUTO_MESSAGE message *result =
        message_with("done", json_pack("{so}", "error", failure_to_json(why)));
    failed->handlers->finished(failed, result);
}

void retry_task(dispatcher *self, task *retried, bool lost)
{
    assert(!retried->lease && !retried->lane);
    if (lost && retried->losses + 1 >= ATTEMPTS_MAX) {
        failure why;
        fail(&why, KIND_WORKER_LOST,
             "its %s worker was lost in each of %d attempts at the %s task, the last time with no "
             "other task on it",
             role_name(retried->role), ATTEMPTS_MAX, retried->kind);
        task_finish_with(retried, &why);
        return;
    }
    metrics_count(self->env->metrics, COUNTER_RETRIES, lost ? "worker_lost" : "returned", 1);
    retried->losses += lost;
    retried->urgent = true;
    queue_push(self->queue, retried);
    if (retried->handlers->returned)
        retried->handlers->returned(retried);
}

void dispatcher_restart(dispatcher *self, task *restarted)
{
    dispatcher_withdraw(self, restarted);
    retry_task(self, restarted, false);
}

void note_started(dispatcher *self, task *started, const message *sent)
{
    started->lease->began = self->env->now;
    metrics_observe(self->env->metrics, "queue", self->env->now - started->queued);
    if (started->handlers->started)
        started->handlers->started(started, sent);
}

static void give(dispatcher *self, task *given, worker *holder)
{
    AUTO_MESSAGE message *body = given->handlers->describe(given);
    if (message_body_size(body) > WORKER_BODY_MAX_BYTES) {
        failure why;
        fail(&why, KIND_EXECUTION_FAILED, "the block's inputs are over %d MiB in all",
             WORKER_BODY_MAX_BYTES >> 20);
        task_finish_with(given, &why);
        return;
    }
    lease *granted = queue_grant(self->queue, holder, given, self->next_lease++);
    field_set_text(body->head, "kind", given->kind);
    field_set_integer(body->head, "lease", granted->id);
    send_to_worker(self, holder, body);
    if (holder->gone_since) {
        /* It never left, so it costs no attempt. */
        queue_release(self->queue, &granted);
        retry_task(self, given, false);
        return;
    }
    note_started(self, given, body);
}

void dispatcher_give_out(dispatcher *self, bool many_sources)
{
    int64_t now = self->env->now;
    for (role which = 0; now >= self->gives_out_from && which < ROLE_COUNT; which++) {
        worker *holder;
        for (task *next; (next = queue_next(self->queue, which, many_sources, now, &holder));)
            if (next->handlers->must_park && next->handlers->must_park(next))
                queue_park(self->queue, next);
            else
                give(self, next, holder);
    }
}

/* A model call is never stopped for this, since its tokens would be spent twice. */
void dispatcher_reclaim(dispatcher *self, bool many_sources)
{
    for (role which = 0; self->env->now >= self->gives_out_from && which < ROLE_COUNT; which++) {
        lease *held = which == ROLE_PLANNER
                          ? NULL
                          : queue_overstayer(self->queue, which, many_sources, self->env->now);
        if (!held)
            continue;
        held->is_reclaimed = true;
        dispatcher_restart(self, held->task);
    }
}
