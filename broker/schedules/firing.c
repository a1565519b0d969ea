/* Turns due times into runs, and the ends of those runs into deliveries. */
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/view.h"
#include "broker/schedules/state.h"
#include <inttypes.h>
#include <math.h>

/* So many wait to be admitted at a time, which keeps short the batches that clients share. */
enum { FIRINGS_MAX = 256 };

typedef struct firing {
    schedules *owner;
    TAILQ_ENTRY(firing) entry;
    char tenant[NAME_MAX_BYTES + 1];
    char id[SCHEDULE_ID_SIZE + 1];
    int64_t due; /* the time that it stands for */
    call *asked; /* NULL unless someone asked for it */
} firing;

/* Gives its schedule, unless that has been removed meanwhile. */
static schedule *firing_end(firing *ended)
{
    schedules *self = ended->owner;
    schedule *fired = schedule_find(self, ended->tenant, ended->id);
    if (fired)
        fired->is_firing = false;
    TAILQ_REMOVE(&self->firings, ended, entry);
    self->firing_count--;
    return fired;
}

void firings_abandon(schedules *self)
{
    for (firing *first; (first = TAILQ_FIRST(&self->firings));) {
        TAILQ_REMOVE(&self->firings, first, entry);
        free(first);
    }
}

static void move_past(schedule *fired, int64_t time)
{
    int64_t next = cron_next(&fired->times, fired->where, time / SECOND) * SECOND;
    fired->due = next > fired->due ? next : fired->due;
}

static void on_admitted(runs *all_runs, const run *admitted, void *state)
{
    (void)all_runs;
    AUTO_FREE firing *done = state;
    schedule *fired = firing_end(done);
    if (fired) {
        SET_CHARS(fired->last_run, admitted->id);
        fired->last_run_at = admitted->created;
        fired->last_state[0] = '\0';
        if (!done->asked)
            move_past(fired, done->due);
        if (fired->state == SCHEDULE_ACTIVE)
            schedule_set_reason(fired, NULL);
        record_touch(fired);
        schedule_sleep(done->owner, fired, fired->due);
    }
    if (done->asked)
        reply(done->asked, json_pack("{ss}", "run", admitted->id));
}

static void on_refused(const failure *why, void *state)
{
    AUTO_FREE firing *done = state;
    schedules *self = done->owner;
    schedule *fired = firing_end(done);
    if (done->asked)
        refuse_with(done->asked, why);
    if (!fired)
        return;
    if (done->asked || fired->state != SCHEDULE_ACTIVE) {
        schedule_sleep(self, fired, fired->due);
    } else if (failure_is(why, KIND_RATE_LIMITED) || failure_is(why, KIND_OVERLOADED)) {
        schedule_set_reason(fired, why);
        int64_t wait = (int64_t)ceil(fmax(why->retry_after_s, 1)) * SECOND;
        schedule_sleep(self, fired, self->on.env->now + wait);
    } else {
        schedule_set_state(self, fired, SCHEDULE_STOPPED, why);
    }
}

/* The run's id follows from the key, and so from the schedule and the time. */
static bool make_request(const firing *begun, const schedule *fired, identity *present,
                         run_request *out, failure *why)
{
    schedules *self = begun->owner;
    const saved_question *question = schedule_standing(self, fired, present, why);
    bool has_recipients = fired->emails.count + fired->webhooks.count > 0;
    if (!question || (has_recipients && !deliveries_have_room(self->on.post, begun->tenant, why)))
        return false;
    json_auto_t *fields =
        json_pack("{ss sO?}", "saved_schedule", fired->id, "params", fired->params);
    if (!begun->asked)
        field_set_text(fields, "idempotency_key",
                       short_format("schedule %s %" PRId64, fired->id, begun->due).text);
    return saved_fill_request(self->on.questions, question, fired->timezone, begun->due, fields,
                              why) &&
           request_decode(fields, out, NULL, why);
}

static void fire(schedules *self, schedule *fired, int64_t due, call *asked)
{
    firing *begun = NEW(firing);
    *begun = (firing){.owner = self, .due = due, .asked = asked};
    SET_CHARS(begun->tenant, fired->maker.tenant);
    SET_CHARS(begun->id, fired->id);
    TAILQ_INSERT_TAIL(&self->firings, begun, entry);
    self->firing_count++;
    fired->is_firing = true;
    schedule_move_to(fired, NULL);

    AUTO_IDENTITY identity present = {0};
    run_request request;
    failure why;
    if (make_request(begun, fired, &present, &request, &why))
        admit(self->on.runs, &present, &request, NULL,
              (run_receiver){on_admitted, on_refused, begun});
    else
        on_refused(&why, begun);
}

static bool is_running(const schedules *self, const schedule *tested)
{
    return tested->is_firing || run_is_active(self->on.runs, tested->last_run);
}

void schedule_fire_now(schedules *self, schedule *fired, call *asked)
{
    if (is_running(self, fired))
        refuse(asked, KIND_INVALID_REQUEST, "the schedule's last run has not ended yet");
    else
        fire(self, fired, self->on.env->now, asked);
}

static void wake_sleepers(schedules *self)
{
    self->earliest_wake = INT64_MAX;
    for (schedule *next = TAILQ_FIRST(&self->sleeping); next;) {
        schedule *each = next;
        next = TAILQ_NEXT(each, entry);
        if (each->wakes <= self->on.env->now)
            schedule_move_to(each, &self->awake);
        else if (each->wakes < self->earliest_wake)
            self->earliest_wake = each->wakes;
    }
}

static void fire_when_free(schedules *self, schedule *late)
{
    int64_t now_s = self->on.env->now / SECOND;
    if (is_running(self, late)) {
        failure why;
        fail(&why, KIND_OVERLOADED, "it waits for its last run to end");
        schedule_set_reason(late, &why);
        schedule_sleep(self, late, (now_s + 1) * SECOND);
    } else {
        int64_t due_s = cron_latest(&late->times, late->where, late->due / SECOND, now_s);
        fire(self, late, due_s * SECOND, NULL);
    }
}

void schedules_fire(schedules *self)
{
    if (self->on.env->now >= self->earliest_wake)
        wake_sleepers(self);
    while (self->firing_count < FIRINGS_MAX && !TAILQ_EMPTY(&self->awake))
        fire_when_free(self, TAILQ_FIRST(&self->awake));
}

/* Equal for two runs that tell the same. A cut answer may hide a change, so it equals no other. */
static digest outcome_of(const run *ended, const step_output *answer)
{
    AUTO_BUFFER buffer text = {0};
    if (!answer) {
        json_auto_t *error = run_error(ended);
        json_append(&text, error ? error : json_null());
    } else {
        buffer_append_text(&text,
                           answer->digest && !answer->truncated ? answer->digest : ended->id);
    }
    return digest_of(text.data, text.size);
}

/* Silence must mean that there is nothing to tell, so a new failure is always told. */
static bool is_worth_telling(delivery_rule rule, const step_output *answer, bool has_changed)
{
    switch (rule) {
    case WHEN_ALWAYS:
        return true;
    case WHEN_ROWS:
        return answer ? answer->row_count > 0 : has_changed;
    case WHEN_CHANGE:
        break;
    }
    return has_changed;
}

void schedules_on_run_ended(schedules *self, const run *ended)
{
    schedule *fired = schedule_find(self, ended->tenant, ended->request.schedule);
    if (!fired || !text_equal(fired->last_run, ended->id) || fired->last_state[0])
        return;
    SET_CHARS(fired->last_state, run_state_names[run_state_of(ended)]);
    record_touch(fired);
    if (text_equal(run_error_kind(ended), KIND_CANCELLED))
        return;
    const step_output *answer = run_state_of(ended) == RUN_SUCCESS ? run_answer(ended) : NULL;
    digest outcome = outcome_of(ended, answer);
    bool has_changed = !text_equal(outcome.hex, fired->last_outcome.hex);
    fired->last_outcome = outcome;
    if (!is_worth_telling(fired->when, answer, has_changed))
        return;
    for (size_t i = 0; i < fired->emails.count; i++)
        delivery_add(self->on.post, ended, BY_EMAIL, fired->emails.items[i]);
    for (size_t i = 0; i < fired->webhooks.count; i++)
        delivery_add(self->on.post, ended, BY_WEBHOOK, fired->webhooks.items[i]);
}
