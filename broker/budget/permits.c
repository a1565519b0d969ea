/* Leave to call a model. Tokens are charged when they are reserved, and the difference is given
 * back when the task reports. A task that never reports stays charged, so nothing is overspent. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "broker/core/metrics.h"
#include "broker/core/tasks.h"

enum { BACKOFF_MAX_MS = 3600 * 1000, PROVIDERS_MAX = 256, TOKENS_MAX = 1000 * 1000 * 1000 };

static int64_t bounded(const json_t *object, const char *name, int64_t most)
{
    int64_t value = field_integer(object, name, 0);
    return value < 0 ? 0 : value > most ? most : value;
}

static void charge(broker *self, lease *held, int64_t amount)
{
    const assignment *charged = (const assignment *)held->task;
    held->tokens += amount;
    if (held->lane)
        usage_add(self, lease_tenant(held), held->for_owner, "tokens", amount);
    if (charged && charged->run && amount != 0) {
        charged->run->run->tokens += amount;
        active_changed(self, charged->run);
    }
}

static void note_payer(lease *held)
{
    const assignment *charged = (const assignment *)held->task;
    if (charged && charged->run)
        held->for_owner = text_equal(charged->run->run->user, OWNER_USER);
    else if (charged)
        held->for_owner = !charged->job->asker || charged->job->asker->owner;
}

static bool reserve(broker *self, lease *held, int64_t total, failure *why)
{
    if (!held || !held->task)
        return fail(why, KIND_CANCELLED, "the task is no longer wanted");
    const active_run *active = ((const assignment *)held->task)->run;
    int64_t more = total - held->tokens;
    note_payer(held);
    if (more <= 0)
        return true;
    if (active && active->run->tokens + more > self->config.max_run_tokens)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a run may use %" PRId64
                    " model tokens (ASKQ_MAX_RUN_TOKENS); this one has used or "
                    "reserved %" PRId64 " and needs up to %" PRId64 " more",
                    self->config.max_run_tokens, active->run->tokens, more);
    if (!quota_allows(self, lease_tenant(held), held->for_owner, "tokens", more, why))
        return false;
    charge(self, held, more);
    return true;
}

static void set_provider_free_at(broker *self, const char *provider, int64_t time)
{
    if (json_object_size(self->providers) >= PROVIDERS_MAX)
        json_object_clear(self->providers);
    field_set_integer(self->providers, provider, time);
}

/* All planners share one schedule for each provider. */
static int64_t book_call(broker *self, const request *asked)
{
    const char *provider = field_text_or(asked->body->head, "provider", "");
    int64_t free_at = field_integer(self->providers, provider, 0);
    int64_t slot = free_at > self->now ? free_at : self->now;
    int64_t per_minute = field_integer(asked->body->head, "requests_per_minute", 0);
    if (per_minute > 0)
        set_provider_free_at(self, provider, slot + 60 * SECOND / per_minute);
    return slot;
}

static void set_wait(broker *self, lease *held, int64_t until)
{
    const assignment *waiting = (const assignment *)held->task;
    bool is_news = held->wait_until || until > self->now;
    held->wait_until = until > self->now ? until : 0;
    if (is_news && waiting && waiting->run && !waiting->run->list)
        active_report_progress(self, waiting->run);
}

static void grant(broker *self, request *asked)
{
    lease *held = caller_lease(self, asked);
    failure why;
    if (!reserve(self, held, bounded(asked->body->head, "tokens", TOKENS_MAX), &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    field_set_integer(self->permit_turns, asked->tenant, ++self->permits_granted);
    int64_t booked = book_call(self, asked);
    set_wait(self, held, booked);
    json_int_t wait_ms = (booked - self->now + MS - 1) / MS;
    reply(self, asked, json_pack("{sI}", "wait_ms", wait_ms));
}

static bool can_book(const broker *self, const request *asked)
{
    const char *provider = field_text_or(asked->body->head, "provider", "");
    return field_integer(self->providers, provider, 0) <= self->now + SECOND;
}

/* A limited rate is booked only a second ahead. Otherwise one tenant's backlog would take every
 * call for minutes, before another tenant had asked for one. */
void on_permit(broker *self, request *asked)
{
    lease *held = caller_lease(self, asked);
    bool is_paced =
        held && held->task && field_integer(asked->body->head, "requests_per_minute", 0) > 0;
    if (is_paced)
        snprintf(asked->tenant, sizeof asked->tenant, "%s", lease_tenant(held));
    if (!is_paced || (TAILQ_EMPTY(&self->permits) && can_book(self, asked))) {
        grant(self, asked);
        return;
    }
    set_wait(self, held, INT64_MAX);
    TAILQ_INSERT_TAIL(&self->permits, asked, waiting);
}

static request *next_in_turn(broker *self)
{
    request *next = NULL;
    request *each;
    TAILQ_FOREACH (each, &self->permits, waiting) {
        if (can_book(self, each) &&
            (!next || field_integer(self->permit_turns, each->tenant, 0) <
                          field_integer(self->permit_turns, next->tenant, 0)))
            next = each;
    }
    return next;
}

void permits_on_tick(broker *self)
{
    for (request *next; (next = next_in_turn(self));) {
        TAILQ_REMOVE(&self->permits, next, waiting);
        grant(self, next);
    }
}

void on_backoff(broker *self, request *asked)
{
    const char *provider = field_text_or(asked->body->head, "provider", "");
    int64_t until = self->now + bounded(asked->body->head, "ms", BACKOFF_MAX_MS) * MS;
    if (until > field_integer(self->providers, provider, 0))
        set_provider_free_at(self, provider, until);
    lease *held = caller_lease(self, asked);
    if (held)
        set_wait(self, held, until);
    reply(self, asked, NULL);
}

void permits_settle(broker *self, lease *held, const json_t *usage)
{
    if (!usage)
        return;
    int64_t input = bounded(usage, "input_tokens", TOKENS_MAX);
    int64_t output = bounded(usage, "output_tokens", TOKENS_MAX);
    note_payer(held);
    charge(self, held, input + output - held->tokens);
    metrics_count(self->metrics, COUNTER_TOKENS, "input", input);
    metrics_count(self->metrics, COUNTER_TOKENS, "output", output);
    metrics_count(self->metrics, COUNTER_MODEL_CALLS, "",
                  bounded(usage, "model_calls", TOKENS_MAX));
}
