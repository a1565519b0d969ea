#include "broker/core/active.h"
#include "broker/core/metrics.h"
#include "broker/core/tasks.h"
#include "broker/run/outcome.h"
#include "broker/run/record.h"
#include "broker/run/view.h"

enum { WAITERS_MAX = 1000 };

active_run *active_find(broker *self, const char *id)
{
    return zhashx_lookup(self->runs, id);
}

static void count_run(broker *self, const run *counted, int change)
{
    int64_t count = field_integer(self->runs_by_tenant, counted->tenant, 0);
    field_set_integer(self->runs_by_tenant, counted->tenant, count + change);
}

static void count_held(broker *self, const active_run *active, int64_t change)
{
    const char *tenant = active->run->tenant;
    self->held_bytes += change;
    field_set_integer(self->held_by_tenant, tenant,
                      field_integer(self->held_by_tenant, tenant, 0) + change);
}

static active_run *active_new(broker *self, run *added)
{
    active_run *active = NEW(active_run);
    active->run = added;
    active->source = json_incref(field(self->sources_by_id, added->source_id));
    TAILQ_INIT(&active->waiters);
    zhashx_insert(self->runs, added->id, active);
    count_run(self, added, 1);
    if (added->deadline < self->earliest_deadline)
        self->earliest_deadline = added->deadline;
    return active;
}

static void move_to_list(active_run *active, run_list *list)
{
    if (active->list)
        TAILQ_REMOVE(active->list, active, entry);
    active->list = list;
    if (list)
        TAILQ_INSERT_TAIL(list, active, entry);
}

static void active_free(broker *self, active_run *active)
{
    tasks_drop_all(self, active);
    move_to_list(active, NULL);
    zhashx_delete(self->runs, active->run->id);
    count_run(self, active->run, -1);
    for (size_t i = 0; i < active->held_count; i++) {
        count_held(self, active, -(int64_t)bytes_size(active->held[i].content));
        bytes_release(&active->held[i].content);
        free(active->held[i].name);
    }
    free(active->held);
    json_decref(active->source);
    run_destroy(&active->run);
    free(active);
}

void active_destroy_all(broker *self)
{
    zlistx_t *all = zhashx_values(self->runs);
    for (active_run *each = zlistx_first(all); each; each = zlistx_next(all))
        active_free(self, each);
    zlistx_destroy(&all);
}

void active_hold(broker *self, active_run *active, const char *name, bytes *content)
{
    active->held = memory_resize(active->held, active->held_count + 1, sizeof *active->held);
    active->held[active->held_count++] = (held_result){text_copy(name), bytes_retain(content)};
    count_held(self, active, (int64_t)bytes_size(content));
}

bytes *active_held(const active_run *active, const char *name)
{
    for (size_t i = active->held_count; i-- > 0;) {
        if (text_equal(active->held[i].name, name))
            return active->held[i].content;
    }
    return NULL;
}

void active_changed(broker *self, active_run *active)
{
    if (!active->run->finished && (active->results_loading == 0 || active->run->stop))
        run_advance(active->run, &self->config, self->now);
    tasks_drop_unwanted(self, active);
    move_to_list(active, &self->changed_runs);
}

void active_stop(broker *self, active_run *active, json_t *error)
{
    run_stop(active->run, error);
    active_changed(self, active);
}

active_run *active_admit(broker *self, run *admitted)
{
    active_run *active = active_new(self, admitted);
    active_changed(self, active);
    return active;
}

static void on_result_loaded(broker *self, const continuation *then, findings found)
{
    active_run *active = active_find(self, field_text(then->context, "run"));
    AUTO_BYTES bytes *content = blob_join(found);
    if (active && active->results_loading > 0) {
        active->results_loading--;
        active_hold(self, active, field_text(then->context, "blob"), content);
        if (!content && !active->run->finished) {
            /* Stopping fails the wanted work, so there must be some. */
            run_advance(active->run, &self->config, self->now);
            run_stop(active->run, notice_new(KIND_EXECUTION_FAILED,
                                             "a stored result of this run is missing from Redis"));
        }
        active_changed(self, active);
    }
    load_step_done(self);
}

static void load_outputs(broker *self, active_run *active, const json_t *result)
{
    size_t index;
    json_t *header;
    json_array_foreach (field(result, "outputs"), index, header) {
        if (field_flag(header, "unstored"))
            continue;
        const char *name = field_text_or(header, "blob", "");
        size_t size = (size_t)field_integer(header, "bytes", 0);
        json_t *context = json_pack("{ssss}", "run", active->run->id, "blob", name);
        blob_get(self, run_key(active->run->id).text, name, size);
        store_then(self, blob_channel(size),
                   (continuation){.handler = on_result_loaded, .context = context});
        active->results_loading++;
        self->loads_pending++;
    }
}

active_run *active_resume(broker *self, run *stored)
{
    run_forget_unstored(stored);
    active_run *active = active_new(self, stored);
    active->indexed = true;
    for (size_t i = 0; i < stored->candidate_count; i++) {
        for (size_t item = WORK_STEPS; item < stored->candidates[i].item_count; item++)
            load_outputs(self, active, stored->candidates[i].items[item].result);
    }
    active_changed(self, active);
    return active;
}

static request *take_waiter(active_run *active, request *taken)
{
    if (taken) {
        TAILQ_REMOVE(&active->waiters, taken, waiting);
        active->waiter_count--;
    }
    return taken;
}

void active_add_waiter(broker *self, active_run *active, request *asked)
{
    /* Clients that have gone are never heard of, so the oldest waiter gives way. */
    if (active->waiter_count == WAITERS_MAX)
        refuse(self, take_waiter(active, TAILQ_FIRST(&active->waiters)), KIND_OVERLOADED,
               "more than %d requests wait for this run", WAITERS_MAX);
    TAILQ_INSERT_TAIL(&active->waiters, asked, waiting);
    active->waiter_count++;
    if (active->list || !field_flag(asked->body->head, "progress"))
        return;
    message *progress = run_message(self, "progress", asked, active->run);
    store_then_send(self, &asked->from, &progress);
}

void active_report_progress(broker *self, active_run *active)
{
    const request *waiter;
    TAILQ_FOREACH (waiter, &active->waiters, waiting) {
        if (!field_flag(waiter->body->head, "progress") || !request_key_stands(self, waiter))
            continue;
        AUTO_MESSAGE message *progress = run_message(self, "progress", waiter, active->run);
        broker_send(self, &waiter->from, progress);
    }
}

void active_discard(broker *self, active_run *active, const char *reason)
{
    for (request *waiter; (waiter = take_waiter(active, TAILQ_FIRST(&active->waiters)));)
        refuse(self, waiter, KIND_CANCELLED, "%s", reason);
    active_free(self, active);
}

static void write_run(broker *self, active_run *active)
{
    const run *changed = active->run;
    AUTO_BYTES bytes *record = run_to_record(changed);
    store_put(self, CHANNEL_RECORDS, run_key(changed->id).text, "record", record);
    if (!active->indexed)
        run_index_add(self, changed);
    active->indexed = true;
    if (!changed->finished)
        return;
    run_entry entry = run_entry_of(changed);
    short_text member = run_entry_member(&entry);
    store_do(self, CHANNEL_RECORDS, OP_UNINDEX, "active", member.text);
    json_auto_t *error = run_error(changed);
    if (text_equal(field_text(error, "kind"), KIND_WORKER_LOST))
        store_do(self, CHANNEL_RECORDS, OP_INDEX, "dead", member.text);
}

void active_write_changed(broker *self)
{
    for (active_run *first; (first = TAILQ_FIRST(&self->changed_runs));) {
        write_run(self, first);
        move_to_list(first, &self->storing_runs);
    }
}

/* The run's end is stored, so these replies need not wait for anything else. */
static void answer_waiters(broker *self, active_run *active)
{
    bytes *answer = active_held(active, field_text(run_answer_header(active->run), "blob"));
    for (request *waiter; (waiter = take_waiter(active, TAILQ_FIRST(&active->waiters)));) {
        if (!request_key_stands(self, waiter)) {
            refuse(self, waiter, KIND_UNAUTHORIZED, "the API key has been revoked");
        } else if (!answer && run_answer_header(active->run)) {
            reply_with_run(self, waiter, active->run);
        } else {
            AUTO_MESSAGE message *outcome = run_message(self, "reply", waiter, active->run);
            if (answer)
                message_add_part(outcome, answer);
            broker_send(self, &waiter->from, outcome);
            request_free(self, waiter);
        }
    }
}

static void conclude(broker *self, active_run *active)
{
    const run *ended = active->run;
    json_auto_t *error = run_error(ended);
    const char *kind = field_text_or(error, "kind", "");
    const char *state = run_state_name(ended);
    metrics_count_run(self->metrics, state, kind);
    metrics_observe(self->metrics, "run", ended->finished - ended->created);
    /* The error's text may quote the database's contents, so only its kind is logged. */
    broker_log(self, LEVEL_INFO, ended->id, "%s%s%s", state, error ? ": " : "", kind);
    answer_waiters(self, active);
    errand_export_trace(self, active);
    active_free(self, active);
}

void active_on_stored(broker *self)
{
    for (active_run *first; (first = TAILQ_FIRST(&self->storing_runs));) {
        move_to_list(first, NULL);
        if (first->run->finished) {
            conclude(self, first);
        } else if (first->results_loading == 0) {
            tasks_start_wanted(self, first);
            active_report_progress(self, first);
        }
    }
}

static json_t *deadline_error(broker *self, const active_run *active)
{
    const char *missing = tasks_missing_role(self, active);
    if (missing)
        return notice_new(
            KIND_EXECUTION_TIMEOUT,
            "the run reached its deadline: no %s worker that could take it is connected", missing);
    return notice_new(KIND_EXECUTION_TIMEOUT, "the run reached its deadline before it was done");
}

void active_expire(broker *self)
{
    /* Under a steady load the earliest deadline is nearly always that of a run long finished, and
     * so this scan is rare. */
    if (self->now < self->earliest_deadline)
        return;
    self->earliest_deadline = INT64_MAX;
    for (active_run *each = zhashx_first(self->runs); each; each = zhashx_next(self->runs)) {
        if (each->run->finished)
            continue;
        if (each->run->deadline <= self->now)
            active_stop(self, each, deadline_error(self, each));
        else if (each->run->deadline < self->earliest_deadline)
            self->earliest_deadline = each->run->deadline;
    }
}
