/* Tries each pending delivery when its time comes, by an errand to a courier. */
#include "broker/deliveries/state.h"
#include "broker/runs/logic/view.h"
#include <math.h>

enum { UNDER_WAY_MAX = 8, BACKOFF_FACTOR = 3, BACKOFF_MAX_S = 3600, TRIM_EVERY = 60 * SECOND };
enum { DRAW_TIMEOUT_MS = 20000 };

static void give_up(delivery *failed)
{
    env_log(failed->owner->on.env, LEVEL_WARNING, failed->run,
            "the delivery %s is a dead letter after %" PRId64 " attempts", failed->id,
            failed->attempts);
    delivery_set_state(failed, DELIVERY_DEAD);
}

static void note_failure(delivery *failed, const failure *why, bool is_final)
{
    const broker_env *env = failed->owner->on.env;
    free(failed->error);
    failed->error = failure_copy(why);
    int64_t tries = failed->attempts - failed->attempts_before;
    if (is_final || tries >= env->config.delivery_attempts) {
        give_up(failed);
        return;
    }
    double wait_s = fmax(pow(BACKOFF_FACTOR, (double)tries - 1), why->retry_after_s);
    failed->next_attempt = env->now + (int64_t)(fmin(wait_s, BACKOFF_MAX_S) * SECOND);
    delivery_set_state(failed, DELIVERY_PENDING);
}

/* `why` is NULL when it has arrived. */
static void end_attempt(delivery *tried, const failure *why, bool is_final)
{
    tried->through->under_way--;
    tried->attempts++;
    if (tried->is_withdrawn)
        delivery_remove(tried);
    else if (why)
        note_failure(tried, why, is_final);
    else
        delivery_set_state(tried, DELIVERY_DELIVERED);
}

static void on_courier_done(void *tried, const message *result, const failure *error)
{
    end_attempt(tried, error, field_flag(result->head, "final"));
}

static void on_run_gone(const failure *why, void *tried)
{
    end_attempt(tried, why, true);
}

/* The courier may read this run's rows and files, through signed links, and nothing else. */
static json_t *parcel_of(const delivery *sent, const run *found)
{
    deliveries *self = sent->owner;
    json_t *links = run_summary(found, &self->on.env->config);
    links_sign(self->runs, found, sent->user, links);
    json_t *fields = json_pack("{ss ss ss ss so so}", "delivery", sent->id, "run", sent->run, "by",
                               delivery_kind_names[sent->kind], "to", sent->to, "record",
                               run_view(found, &self->on.env->config), "links", links);
    if (sent->kind == BY_WEBHOOK)
        field_set_text(fields, "secret", webhook_secret(self, sent->tenant, sent->user));
    return fields;
}

/* Nothing is sent for someone who could no longer open the run. */
static bool check_asker(const deliveries *self, const run *found, failure *why)
{
    AUTO_IDENTITY identity present = {0};
    return accounts_recall(self->on.payers, &found->asker, &present, why) &&
           (run_is_covered(self->runs, &present, found) ||
            fail(why, KIND_UNAUTHORIZED, "%s may no longer read all that the run read",
                 found->user));
}

static void on_run_found(runs *all_runs, const run *found, void *context)
{
    (void)all_runs;
    delivery *sent = context;
    failure why;
    if (!check_asker(sent->owner, found, &why)) {
        end_attempt(sent, &why, true);
        return;
    }
    errand_start(sent->owner->on.runner,
                 (errand_order){
                     .task = {.kind = "deliver", .role = ROLE_COURIER, .tenant = sent->tenant},
                     .fields = parcel_of(sent, found),
                     .finish = on_courier_done,
                     .state = sent,
                 });
}

static void on_stored(void *state, findings found)
{
    (void)found;
    delivery *sent = state;
    run_find(sent->owner->runs, NULL, sent->run, (run_receiver){on_run_found, on_run_gone, sent});
}

static void start_attempt(deliveries *self, delivery *sent)
{
    delivery_move_to(sent, NULL);
    sent->through->under_way++;
    /* Nobody may hear of a run's end, or get a new secret's signature, before it is stored. */
    if (sent->kind == BY_WEBHOOK)
        webhook_secret(self, sent->tenant, sent->user);
    store_then(self->on.store, CHANNEL_RECORDS, (continuation){on_stored, sent, NULL});
}

static outbox *outbox_for(deliveries *self, const char *tenant_name, const char *server)
{
    short_text name = short_join(tenant_name, ' ', server);
    outbox *found = zhashx_lookup(self->outboxes, name.text);
    if (!found) {
        found = NEW(outbox);
        TAILQ_INIT(&found->ready.members);
        zhashx_insert(self->outboxes, name.text, found);
    }
    return found;
}

/* The owner may have shortened the lists since it was added. */
static void make_ready(deliveries *self, delivery *due)
{
    short_text server;
    failure why;
    if (!destination_check(&self->on.env->config, due->kind, due->to, &server, &why)) {
        note_failure(due, &why, true);
        return;
    }
    due->through = outbox_for(self, due->tenant, server.text);
    delivery_move_to(due, &due->through->ready);
}

static void wake_resting(deliveries *self)
{
    self->earliest_attempt = INT64_MAX;
    for (delivery *next = TAILQ_FIRST(&self->resting.members); next;) {
        delivery *each = next;
        next = TAILQ_NEXT(each, entry);
        if (each->next_attempt <= self->on.env->now)
            make_ready(self, each);
        else if (each->next_attempt < self->earliest_attempt)
            self->earliest_attempt = each->next_attempt;
    }
}

void deliveries_wake(deliveries *self)
{
    int64_t now = self->on.env->now;
    if (now >= self->earliest_attempt)
        wake_resting(self);
    if (now >= self->next_trim) {
        self->next_trim = now + TRIM_EVERY;
        deliveries_trim_history(self);
    }
}

void deliveries_send(deliveries *self)
{
    /* With no courier they wait, and lose no attempt. */
    if (self->ready_count == 0 || !deliveries_have_courier(self))
        return;
    for (outbox *at = zhashx_first(self->outboxes); at; at = zhashx_next(self->outboxes))
        while (at->under_way < UNDER_WAY_MAX && at->ready.count > 0)
            start_attempt(self, TAILQ_FIRST(&at->ready.members));
}

static void on_drawn(void *asked, const message *result, const failure *error)
{
    if (error) {
        refuse_with(asked, error);
        return;
    }
    message *answer = message_new("reply");
    if (message_part(result, 0))
        message_add_part(answer, message_part(result, 0));
    reply_with(asked, &answer);
}

/* Only a sandbox can draw a mail's chart. */
void on_delivery_draw(deliveries *self, call *asked)
{
    const lease *held = dispatcher_lease_of(self->on.workers, &asked->from, asked->body);
    if (!held || !held->task || !call_text(asked, "code")) {
        refuse(asked, KIND_INVALID_REQUEST, "delivery.draw needs a lease and \"code\"");
        return;
    }
    errand_start(
        self->on.runner,
        (errand_order){
            .task = {.kind = "python", .role = ROLE_SANDBOX, .tenant = held->task->tenant},
            .fields = json_pack("{sOs[]s[]sisi}", "code", call_field(asked, "code"), "inputs",
                                "outputs", "row_cap", 1, "timeout_ms", DRAW_TIMEOUT_MS),
            .finish = on_drawn,
            .state = asked,
        });
}
