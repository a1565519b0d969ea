/* Admits runs. A run's id follows from its idempotency key, so a resubmission finds the same run
 * and is never charged again. */
#include "broker/budget/budget.h"
#include "broker/core/active.h"
#include "broker/core/handlers.h"
#include "broker/core/metrics.h"
#include "broker/core/sources.h"
#include "broker/run/record.h"
#include "broker/run/view.h"

static json_t *submitted(const request *asked)
{
    return request_field(asked, "request");
}

static short_text id_for(const request *asked)
{
    AUTO_FREE char *identity = text_format("%s/%s/%s", asked->tenant, asked->user,
                                           field_text(submitted(asked), "idempotency_key"));
    return short_format("%.*s", RUN_ID_SIZE, digest_of(identity, strlen(identity)).hex);
}

static void answer(broker *self, request *asked, run *accepted)
{
    if (field_flag(asked->body->head, "wait") && !accepted->finished)
        active_add_waiter(self, active_find(self, accepted->id), asked);
    else
        reply_with_run(self, asked, accepted);
}

static void answer_repeat(broker *self, request *asked, run *earlier)
{
    if (json_equal(earlier->request, submitted(asked)))
        answer(self, asked, earlier);
    else
        refuse(self, asked, KIND_INVALID_REQUEST,
               "this idempotency key already belongs to a different request, run %s", earlier->id);
}

static bool check_room(broker *self, const request *asked, failure *why)
{
    int64_t most = self->config.max_queued;
    int64_t all = (int64_t)zhashx_size(self->runs);
    int64_t own = field_integer(self->runs_by_tenant, asked->tenant, 0);
    if (self->store_full)
        fail(why, KIND_OVERLOADED,
             "Redis is full, so no run can be stored; give it more memory, "
             "or delete runs");
    else if (all >= most)
        fail(why, KIND_OVERLOADED,
             "the queue is full: %" PRId64 " runs are unfinished (ASKQ_MAX_QUEUED)", all);
    else if (2 * own >= most && tenant_count(self) > 1)
        fail(why, KIND_OVERLOADED,
             "the queue is full: this tenant has %" PRId64
             " unfinished runs (half of ASKQ_MAX_QUEUED)",
             own);
    else
        return true;
    why->retry_after_s = 1;
    return false;
}

static void admit(broker *self, request *asked, const run *followed)
{
    /* The same submission may have been admitted while this one waited for the store. */
    short_text id = id_for(asked);
    active_run *twin = active_find(self, id.text);
    if (twin) {
        answer_repeat(self, asked, twin->run);
        return;
    }
    failure why;
    json_t *source = source_named(self, asked, field_text(submitted(asked), "db"), &why);
    if (source && followed && !text_equal(followed->source_id, field_text(source, "id"))) {
        refuse(self, asked, KIND_INVALID_REQUEST, "run %s was on another database", followed->id);
        return;
    }
    if (!source || !check_room(self, asked, &why) || !budget_admit_run(self, asked, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    /* Runs are listed by this time, so no two may share it. */
    self->last_admitted = self->now > self->last_admitted ? self->now : self->last_admitted + 1;
    run *admitted = run_new(submitted(asked), &self->config, self->last_admitted);
    memcpy(admitted->id, id.text, sizeof admitted->id);
    admitted->tenant = text_copy(asked->tenant);
    admitted->user = text_copy(asked->user);
    admitted->source_id = text_copy(field_text(source, "id"));
    admitted->history = followed ? run_history_after(followed) : NULL;
    metrics_count(self->metrics, COUNTER_SUBMITTED, "", 1);
    source_refresh_if_stale(self, source);
    answer(self, asked, active_admit(self, admitted)->run);
}

/* Comes after the look-up of the run to follow, if there is one, so that nothing can happen
 * between this look-up and the admission. */
static void on_looked_up(broker *self, const continuation *then, findings found)
{
    request *asked = then->request;
    self->admitting--;
    run *earlier = run_from_record(found.values[0]);
    run *followed = run_from_record(asked->followed);
    bool in_memory = earlier && active_find(self, earlier->id);
    if (earlier && !in_memory && earlier->finished && run_is_kept(self, earlier)) {
        answer_repeat(self, asked, earlier);
    } else {
        if (earlier && !in_memory) {
            run_entry entry = run_entry_of(earlier);
            run_erase(self, earlier->tenant, &entry);
        }
        admit(self, asked, followed);
    }
    run_destroy(&earlier);
    run_destroy(&followed);
}

static void look_up(broker *self, request *asked)
{
    short_text id = id_for(asked);
    active_run *earlier = active_find(self, id.text);
    if (earlier) {
        answer_repeat(self, asked, earlier->run);
    } else if (self->admitting >= self->config.max_queued) {
        refuse(self, asked, KIND_OVERLOADED, "the queue is full: too many submissions are waiting");
    } else {
        self->admitting++;
        store_do(self, CHANNEL_RECORDS, OP_GET, run_key(id.text).text, "record");
        store_then(self, CHANNEL_RECORDS,
                   (continuation){.handler = on_looked_up, .request = asked});
    }
}

static void follow(broker *self, request *asked, run *followed)
{
    asked->followed = run_to_record(followed);
    look_up(self, asked);
}

void on_submit(broker *self, request *asked)
{
    failure why;
    json_t *checked = run_request_check(submitted(asked), &self->config, &why);
    if (!checked) {
        refuse_with(self, asked, &why);
        return;
    }
    if (!field(checked, "idempotency_key"))
        field_set_text(checked, "idempotency_key", broker_draw(self).hex);
    json_object_set_new(asked->body->head, "request", checked);
    if (field(checked, "follow"))
        with_run(self, asked, field_text(checked, "follow"), follow);
    else
        look_up(self, asked);
}
