/* Stores each change of a run, and only then acts on it. */
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

static bool lacked_tokens(const run *ended)
{
    const char *kind = run_error_kind(ended);
    /* A plan with too many blocks is over a budget too, but a model has been paid for it. */
    bool is_of_that_kind = text_equal(kind, KIND_QUOTA_EXCEEDED) ||
                           (text_equal(kind, KIND_BUDGET_EXCEEDED) && ended->tokens == 0);
    for (size_t i = 0; is_of_that_kind && ended->request.question && i < ended->steps.count; i++) {
        const step *each = &ended->steps.items[i];
        if (step_traits_of(each->kind)->role == ROLE_PLANNER && each->result &&
            each->result->error && failure_is(each->result->error, kind))
            return true;
    }
    return false;
}

static void refund_if_unserved(runs *self, active_run *active)
{
    if (active->is_refunded || !lacked_tokens(active->run))
        return;
    active->is_refunded = true;
    quota_charge(self->on.payers, payer_of_run(active->run), LIMIT_QUESTIONS, -1);
}

static void write_run(runs *self, active_run *active)
{
    storage *store = self->on.store;
    const run *changed = active->run;
    AUTO_BYTES bytes *record = run_to_record(changed);
    store_put(store, CHANNEL_RECORDS, run_key(changed->id).text, "record", record);
    if (!active->indexed)
        run_index_add(self, changed);
    active->indexed = true;
    if (!changed->finished)
        return;
    refund_if_unserved(self, active);
    run_entry entry = run_entry_of(changed);
    short_text member = run_entry_member(&entry);
    store_do(store, CHANNEL_RECORDS, OP_UNINDEX, "active", member.text);
    run_index_by_state(self, changed, OP_INDEX);
    if (text_equal(run_error_kind(changed), KIND_WORKER_LOST))
        store_do(store, CHANNEL_RECORDS, OP_INDEX, "dead", member.text);
    if (self->watcher)
        self->watcher(self->watcher_context, changed);
}

void runs_watch(runs *self, run_watcher *watcher, void *context)
{
    self->watcher = watcher;
    self->watcher_context = context;
}

void runs_write_changed(runs *self)
{
    assert(TAILQ_EMPTY(&self->storing));
    for (active_run *first; (first = TAILQ_FIRST(&self->changed));) {
        write_run(self, first);
        active_move_to(first, &self->storing);
    }
}

static void export_trace(runs *self, const run *ended)
{
    if (!errands_have_planner(self->on.runner, ABILITY_TRACES))
        return;
    const source *subject = source_with_id(self->on.known, ended->source_id);
    json_t *fields = json_pack("{sossssso}", "source", run_source_for_planner(self, ended, subject),
                               "run", ended->id, "tenant", ended->tenant, "record",
                               run_view(ended, &self->on.env->config));
    task export = {.kind = "trace", .role = ROLE_PLANNER, .ability = ABILITY_TRACES};
    errand_start(self->on.runner, (errand_order){.task = export, .fields = fields});
}

static void conclude(runs *self, active_run *active)
{
    const run *ended = active->run;
    const char *kind = run_error_kind(ended);
    const char *state = run_state_names[run_state_of(ended)];
    metrics_count_run(self->on.env->metrics, state, kind);
    metrics_observe(self->on.env->metrics, "run", ended->finished - ended->created);
    /* The error's text may quote the database's contents, so only its kind is logged. */
    env_log(self->on.env, LEVEL_INFO, ended->id, "%s%s%s", state, *kind ? ": " : "", kind);
    run_audit_end(active);
    waiters_answer(active);
    export_trace(self, ended);
    active_free(active);
}

void runs_on_stored(runs *self)
{
    for (active_run *first; (first = TAILQ_FIRST(&self->storing));) {
        active_move_to(first, NULL);
        if (first->run->finished) {
            conclude(self, first);
        } else if (first->outputs_loading == 0) {
            step_tasks_start_ready(first);
            waiters_report_progress(first);
        }
    }
}

static void stop_at_deadline(active_run *late)
{
    const char *missing = active_missing_role(late);
    failure why;
    if (missing)
        fail(&why, KIND_EXECUTION_TIMEOUT,
             "the run reached its deadline: no %s worker that could take it is connected", missing);
    else if (active_held_reason(late))
        fail(&why, KIND_EXECUTION_TIMEOUT, "the run reached its deadline: %s",
             active_held_reason(late));
    else
        fail(&why, KIND_EXECUTION_TIMEOUT, "the run reached its deadline before it was done");
    active_stop(late, &why);
}

void runs_expire(runs *self)
{
    /* Under a steady load the earliest deadline is nearly always that of a run long finished, and
     * so this scan is rare. */
    if (self->on.env->now < self->earliest_deadline)
        return;
    self->earliest_deadline = INT64_MAX;
    for (active_run *each = zhashx_first(self->active); each; each = zhashx_next(self->active)) {
        if (!each->run->finished && each->run->deadline <= self->on.env->now)
            stop_at_deadline(each);
        if (!each->run->finished && each->run->deadline < self->earliest_deadline)
            self->earliest_deadline = each->run->deadline;
    }
}
