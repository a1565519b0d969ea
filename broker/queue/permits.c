#include "broker/queue/permits.h"
#include "broker/accounts/spending.h"
#include <stdlib.h>

enum { BACKOFF_MAX_MS = 3600 * 1000, PROVIDERS_MAX = 256, TOKENS_MAX = 1000 * 1000 * 1000 };

struct permits {
    const broker_env *env;
    accounts *payers;
    dispatcher *workers;
    call_list waiting; /* for a provider's rate */
    json_t *turns;     /* for each tenant and user, `granted` at their last one */
    int64_t granted;
    json_t *providers; /* when each may next be called */
};

permits *permits_new(const broker_env *env, accounts *payers, dispatcher *workers)
{
    permits *self = NEW(permits);
    *self = (permits){env, payers, workers, .turns = json_object(), .providers = json_object()};
    TAILQ_INIT(&self->waiting);
    return self;
}

void permits_destroy(permits **self)
{
    json_decref((*self)->turns);
    json_decref((*self)->providers);
    free(*self);
    *self = NULL;
}

static int64_t bounded(int64_t value, int64_t most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

static int64_t number_in(const call *asked, const char *name, int64_t most)
{
    return bounded(field_integer(asked->body->head, name, 0), most);
}

static payer payer_for(const lease *held)
{
    return (payer){lease_tenant(held), held->for_owner};
}

static spender spender_for(const lease *held)
{
    return (spender){lease_tenant(held), held->spender};
}

/* An older planner does not say how much of the call is its prompt, nor which model it calls. */
static double greatest_cost(const permits *self, const call *asked)
{
    model_tokens most = {.input_tokens = number_in(asked, "input_tokens", TOKENS_MAX),
                         .output_tokens = number_in(asked, "output_tokens", TOKENS_MAX)};
    return price_of(self->payers, call_text(asked, "model"), most);
}

static void charge(permits *self, lease *held, int64_t amount)
{
    held->tokens += amount;
    if (held->lane)
        quota_charge(self->payers, payer_for(held), LIMIT_TOKENS, amount);
    if (held->task && held->task->handlers->spent && amount != 0)
        held->task->handlers->spent(held->task, amount);
}

static bool reserve(permits *self, lease *held, const call *asked, failure *why)
{
    if (!held || !held->task)
        return fail(why, KIND_CANCELLED, "the task is no longer wanted");
    int64_t more = number_in(asked, "tokens", TOKENS_MAX) - held->tokens;
    if (more <= 0)
        return true;
    const task_handlers *handlers = held->task->handlers;
    if ((handlers->may_spend && !handlers->may_spend(held->task, more, why)) ||
        !quota_allows(self->payers, payer_for(held), LIMIT_TOKENS, more, why))
        return false;
    if (held->spender[0]) {
        outlay added = {more, greatest_cost(self, asked)};
        if (!spending_allows(self->payers, spender_for(held), added, why))
            return false;
        spending_reserve(self->payers, spender_for(held), added);
        held->cost += added.cost;
    }
    charge(self, held, more);
    return true;
}

static const char *provider_of(const call *asked)
{
    return field_text_or(asked->body->head, "provider", "");
}

static int64_t provider_free_at(const permits *self, const call *asked)
{
    return field_integer(self->providers, provider_of(asked), 0);
}

static void set_provider_free_at(permits *self, const call *asked, int64_t time)
{
    if (json_object_size(self->providers) >= PROVIDERS_MAX)
        json_object_clear(self->providers);
    field_set_integer(self->providers, provider_of(asked), time);
}

/* All planners share one schedule for each provider. */
static int64_t book_call(permits *self, const call *asked)
{
    int64_t free_at = provider_free_at(self, asked);
    int64_t booked = free_at > self->env->now ? free_at : self->env->now;
    int64_t per_minute = number_in(asked, "requests_per_minute", INT64_MAX);
    if (per_minute > 0)
        set_provider_free_at(self, asked, booked + 60 * SECOND / per_minute);
    return booked;
}

static void set_delay(const permits *self, lease *held, int64_t until)
{
    bool was_delayed = held->wait_until != 0;
    held->wait_until = until > self->env->now ? until : 0;
    if (was_delayed != (held->wait_until != 0) && held->task && held->task->handlers->delay_changed)
        held->task->handlers->delay_changed(held->task);
}

static lease *lease_of(const permits *self, const call *asked)
{
    return dispatcher_lease_of(self->workers, &asked->from, asked->body);
}

static short_text user_key(const call *asked)
{
    return short_join(asked->who.tenant, '/', asked->who.user);
}

static bool has_earlier_turn(const permits *self, const call *one, const call *other)
{
    if (strcmp(one->who.tenant, other->who.tenant) != 0)
        return field_integer(self->turns, one->who.tenant, 0) <
               field_integer(self->turns, other->who.tenant, 0);
    return field_integer(self->turns, user_key(one).text, 0) <
           field_integer(self->turns, user_key(other).text, 0);
}

static void grant(permits *self, call *asked)
{
    lease *held = lease_of(self, asked);
    failure why;
    if (!reserve(self, held, asked, &why)) {
        refuse_with(asked, &why);
        return;
    }
    field_set_integer(self->turns, asked->who.tenant, ++self->granted);
    field_set_integer(self->turns, user_key(asked).text, self->granted);
    int64_t booked = book_call(self, asked);
    set_delay(self, held, booked);
    json_int_t wait_ms = (booked - self->env->now + MS - 1) / MS;
    reply(asked, json_pack("{sI}", "wait_ms", wait_ms));
}

static bool can_book(const permits *self, const call *asked)
{
    return provider_free_at(self, asked) <= self->env->now + SECOND;
}

/* A limited rate is booked only a second ahead. Otherwise one tenant's backlog would take every
 * call for minutes, before another tenant had asked for one. */
void on_permit(permits *self, call *asked)
{
    lease *held = lease_of(self, asked);
    bool is_paced = held && held->task && number_in(asked, "requests_per_minute", INT64_MAX) > 0;
    if (is_paced) {
        SET_CHARS(asked->who.tenant, lease_tenant(held));
        SET_CHARS(asked->who.user, held->task->user ? held->task->user : "");
    }
    if (!is_paced || (TAILQ_EMPTY(&self->waiting) && can_book(self, asked))) {
        grant(self, asked);
        return;
    }
    set_delay(self, held, INT64_MAX);
    TAILQ_INSERT_TAIL(&self->waiting, asked, waiting);
}

static call *next_in_turn(const permits *self)
{
    call *next = NULL;
    call *each;
    TAILQ_FOREACH (each, &self->waiting, waiting)
        if (can_book(self, each) && (!next || has_earlier_turn(self, each, next)))
            next = each;
    return next;
}

static void end_past_delays(const permits *self)
{
    const worker *each;
    TAILQ_FOREACH (each, queue_workers(dispatcher_queue(self->workers)), entry) {
        lease *held;
        TAILQ_FOREACH (held, &each->leases, entry)
            set_delay(self, held, held->wait_until);
    }
}

void permits_on_tick(permits *self)
{
    for (call *next; (next = next_in_turn(self));) {
        TAILQ_REMOVE(&self->waiting, next, waiting);
        grant(self, next);
    }
    end_past_delays(self);
}

void on_backoff(permits *self, call *asked)
{
    int64_t until = self->env->now + number_in(asked, "ms", BACKOFF_MAX_MS) * MS;
    if (until > provider_free_at(self, asked))
        set_provider_free_at(self, asked, until);
    lease *held = lease_of(self, asked);
    if (held)
        set_delay(self, held, until);
    reply(asked, NULL);
}

static model_tokens tokens_in(const json_t *reported)
{
    model_usage used;
    shape_decode(&model_usage_shape, reported, &used, (shape_rules){.lenient = true}, NULL);
    return (model_tokens){bounded(used.model_calls, TOKENS_MAX),
                          bounded(used.input_tokens, TOKENS_MAX),
                          bounded(used.output_tokens, TOKENS_MAX)};
}

static void settle_spending(permits *self, lease *held, const message *result)
{
    spender who = spender_for(held);
    spending_reserve(self->payers, who, (outlay){-held->tokens, -held->cost});
    json_t *by_model = field(result->head, "usage_by_model");
    if (!by_model) /* from an older planner */
        spending_record(self->payers, who, "unknown", tokens_in(field(result->head, "usage")));
    const char *model;
    json_t *used;
    json_object_foreach (by_model, model, used)
        spending_record(self->payers, who, model, tokens_in(used));
}

void permits_settle(permits *self, lease *held, const message *result)
{
    const json_t *reported =
        held->holder->role == ROLE_PLANNER ? field(result->head, "usage") : NULL;
    if (!reported)
        return;
    if (held->spender[0])
        settle_spending(self, held, result);
    model_tokens used = tokens_in(reported);
    charge(self, held, used.input_tokens + used.output_tokens - held->tokens);
    metrics_count(self->env->metrics, COUNTER_TOKENS, "input", used.input_tokens);
    metrics_count(self->env->metrics, COUNTER_TOKENS, "output", used.output_tokens);
    metrics_count(self->env->metrics, COUNTER_MODEL_CALLS, "", used.calls);
}
