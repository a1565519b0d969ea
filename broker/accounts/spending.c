#include "broker/accounts/spending_state.h"
#include "common/clock.h"
#include <inttypes.h>
#include <math.h>

enum { MODELS_MAX = 64, MONTH_SIZE = 7, KEPT_DAYS = 400 };

int64_t month_end(int64_t now)
{
    time_t seconds = (time_t)(now / SECOND);
    struct tm today;
    gmtime_r(&seconds, &today);
    struct tm next = {.tm_year = today.tm_year, .tm_mon = today.tm_mon + 1, .tm_mday = 1};
    return (int64_t)timegm(&next) * SECOND;
}

static short_text name_in_month(const accounts *self, spender who)
{
    return short_format("%s:%.*s:%s", who.tenant, MONTH_SIZE, clock_format(self->env->now).text,
                        who.user);
}

static void forget_old_months(accounts *self)
{
    iso_time oldest = clock_format(self->env->now - KEPT_DAYS * 86400 * SECOND);
    if (strncmp(oldest.text, self->oldest_month.text, MONTH_SIZE) == 0)
        return;
    self->oldest_month = oldest;
    AUTO_RECORDS record_list all = records_under(self->spendings, "");
    for (size_t i = 0; i < all.count; i++)
        if (strncmp(strchr(record_name(all.items[i]), ':') + 1, oldest.text, MONTH_SIZE) < 0)
            record_remove(all.items[i]);
}

/* NULL when the tenant has gone meanwhile. */
static spending *change_month(accounts *self, spender who)
{
    forget_old_months(self);
    return tenant_find(self, who.tenant)
               ? record_change(self->spendings, name_in_month(self, who).text)
               : NULL;
}

static outlay total_of(const spending *month)
{
    outlay total = month ? month->reserved : (outlay){0};
    for (size_t i = 0; month && i < month->models.count; i++) {
        const model_spending *each = &month->models.items[i];
        total.tokens += each->used.input_tokens + each->used.output_tokens;
        total.cost += each->cost;
    }
    return total;
}

bool spending_allows(const accounts *self, spender who, outlay more, failure *why)
{
    cap most = cap_of(self, who);
    if (most.tokens < 0 && most.cost < 0)
        return true;
    outlay spent = total_of(record_find(self->spendings, name_in_month(self, who).text));
    int64_t resets = month_end(self->env->now);
    if (most.tokens >= 0 && spent.tokens + more.tokens > most.tokens)
        fail(why, KIND_QUOTA_EXCEEDED,
             "%s's cap of %" PRId64 " tokens a month has %" PRId64 " left, and this needs %" PRId64
             "; it resets on %.10s",
             who.user, most.tokens, most.tokens > spent.tokens ? most.tokens - spent.tokens : 0,
             more.tokens, clock_format(resets).text);
    else if (most.cost >= 0 && (spent.cost >= most.cost || spent.cost + more.cost > most.cost))
        fail(why, KIND_QUOTA_EXCEEDED,
             "%s's cap of %.10g %s a month has %.4f left, which is too little for this; it resets "
             "on %.10s",
             who.user, most.cost, self->env->config.currency, fmax(most.cost - spent.cost, 0),
             clock_format(resets).text);
    else
        return true;
    why->retry_after_s = ceil((double)(resets - self->env->now) / SECOND);
    return false;
}

void spending_reserve(accounts *self, spender who, outlay more)
{
    spending *month = more.tokens != 0 ? change_month(self, who) : NULL;
    if (!month)
        return;
    month->reserved.tokens += more.tokens;
    month->reserved.cost = fmax(month->reserved.cost + more.cost, 0);
    /* It may have been reserved last month. This also clears what rounding leaves. */
    if (month->reserved.tokens <= 0)
        month->reserved = (outlay){0};
}

static model_spending *line_for(spending *month, const char *model)
{
    for (size_t i = 0; i < month->models.count; i++)
        if (text_equal(month->models.items[i].model, model))
            return &month->models.items[i];
    model_spending *added = LIST_ADD(&month->models);
    added->model = text_copy(model);
    return added;
}

static void add_to(model_spending *sum, const model_spending *more)
{
    sum->used.calls += more->used.calls;
    sum->used.input_tokens += more->used.input_tokens;
    sum->used.output_tokens += more->used.output_tokens;
    sum->cost += more->cost;
    sum->unpriced_input += more->unpriced_input;
    sum->unpriced_output += more->unpriced_output;
}

void spending_record(accounts *self, spender who, const char *model, model_tokens used)
{
    bool is_any = used.calls + used.input_tokens + used.output_tokens > 0;
    spending *month = is_any ? change_month(self, who) : NULL;
    if (!month)
        return;
    short_text name = short_format("%.*s", MODEL_NAME_MAX_BYTES, model);
    model_spending more = {name.text, used, 0, used.input_tokens, used.output_tokens};
    spending_put_price(self, &more);
    add_to(line_for(month, month->models.count < MODELS_MAX ? name.text : "other"), &more);
}

/* A cost that leaves out every token is unknown, and not 0. */
static json_t *sum_view(const model_spending *sum)
{
    int64_t tokens = sum->used.input_tokens + sum->used.output_tokens;
    int64_t unpriced = sum->unpriced_input + sum->unpriced_output;
    json_t *view = json_object();
    if (sum->model)
        field_set_text(view, "model", sum->model);
    field_set_integer(view, "calls", sum->used.calls);
    field_set_integer(view, "input_tokens", sum->used.input_tokens);
    field_set_integer(view, "output_tokens", sum->used.output_tokens);
    field_set_integer(view, "tokens", tokens);
    json_object_set_new(view, "cost",
                        tokens > 0 && unpriced == tokens ? json_null()
                                                         : json_real(round(sum->cost * 1e6) / 1e6));
    field_set_integer(view, "unpriced_tokens", unpriced);
    return view;
}

static json_t *month_view(const spending *month)
{
    model_spending sum = {0};
    json_t *models = json_array();
    for (size_t i = 0; i < month->models.count; i++) {
        add_to(&sum, &month->models.items[i]);
        json_array_append_new(models, sum_view(&month->models.items[i]));
    }
    json_t *view = sum_view(&sum);
    field_set_integer(view, "reserved_tokens", month->reserved.tokens);
    json_object_set_new(view, "models", models);
    return view;
}

static json_t *user_view(const accounts *self, spender who, const spending *month)
{
    json_t *view = json_pack("{sss{}}", "user", who.user, "cap");
    json_object_update_new(view, month_view(month));
    cap most = cap_of(self, who);
    cap_describe(&most, field(view, "cap"));
    return view;
}

/* `only` is one user, or NULL for all. */
static json_t *cost_view(const accounts *self, const char *tenant_name, const char *month,
                         const char *only)
{
    short_text beginning = short_format("%s:%s:", tenant_name, month);
    AUTO_RECORDS record_list all = records_under(self->spendings, beginning.text);
    spending whole = {0};
    json_t *users = json_array();
    for (size_t i = 0; i < all.count; i++) {
        const spending *each = all.items[i];
        const char *user = record_name(each) + strlen(beginning.text);
        if (only && !text_equal(user, only))
            continue;
        json_array_append_new(users, user_view(self, (spender){tenant_name, user}, each));
        whole.reserved.tokens += each->reserved.tokens;
        for (size_t index = 0; index < each->models.count; index++)
            add_to(line_for(&whole, each->models.items[index].model), &each->models.items[index]);
    }
    /* So that they learn their cap before they have spent anything. */
    if (only && json_array_size(users) == 0)
        json_array_append_new(users, user_view(self, (spender){tenant_name, only}, &whole));
    json_t *view = json_pack("{ssssssso}", "tenant", tenant_name, "month", month, "currency",
                             self->env->config.currency, "users", users);
    json_object_update_new(view, month_view(&whole));
    shape_release(&spending_shape, &whole);
    return view;
}

void on_cost(accounts *self, call *asked)
{
    const identity *who = &asked->who;
    short_text present = short_format("%.*s", MONTH_SIZE, clock_format(self->env->now).text);
    const char *month = field_text_or(asked->body->head, "month", present.text);
    const char *user = field_text_or(asked->body->head, "user", who->admin ? NULL : who->user);
    int64_t ignored;
    if (strlen(month) != MONTH_SIZE || !clock_parse(short_join(month, '-', "01").text, &ignored))
        refuse(asked, KIND_INVALID_REQUEST, "a month is written as in 2026-01, not '%.20s'", month);
    else if (!who->admin && !text_equal(user, who->user))
        refuse(asked, KIND_UNAUTHORIZED,
               "seeing another user's cost needs the right admin, which %s lacks", who->user);
    else
        reply(asked, cost_view(self, who->tenant, month, user));
}
