/* The price table. What was spent keeps the price of its day. */
#include "broker/accounts/spending_state.h"
#include <fnmatch.h>

enum { PRICES_MAX = 256 };

/* Its own name, or else the longest pattern that fits. */
const price *price_find(const accounts *self, const char *model)
{
    const price *best = record_find(self->prices, model);
    if (best || !model)
        return best;
    AUTO_RECORDS record_list all = records_under(self->prices, "");
    for (size_t i = 0; i < all.count; i++) {
        const char *pattern = record_name(all.items[i]);
        if (fnmatch(pattern, model, FNM_NOESCAPE) == 0 &&
            (!best || strlen(pattern) > strlen(record_name(best))))
            best = all.items[i];
    }
    return best;
}

static double cost_at(const price *rate, int64_t input_tokens, int64_t output_tokens)
{
    return ((double)input_tokens * rate->input + (double)output_tokens * rate->output) / 1e6;
}

double price_of(const accounts *self, const char *model, model_tokens used)
{
    const price *rate = price_find(self, model);
    return rate ? cost_at(rate, used.input_tokens, used.output_tokens) : 0;
}

void spending_put_price(const accounts *self, model_spending *counted)
{
    const price *rate = price_find(self, counted->model);
    if (!rate)
        return;
    counted->cost += cost_at(rate, counted->unpriced_input, counted->unpriced_output);
    counted->unpriced_input = counted->unpriced_output = 0;
}

static void price_earlier_spending(accounts *self)
{
    AUTO_RECORDS record_list all = records_under(self->spendings, "");
    for (size_t i = 0; i < all.count; i++) {
        spending *month = all.items[i];
        for (size_t index = 0; index < month->models.count; index++) {
            model_spending *counted = &month->models.items[index];
            if (counted->unpriced_input + counted->unpriced_output > 0) {
                record_touch(month);
                spending_put_price(self, counted);
            }
        }
    }
}

static json_t *price_view(const accounts *self, const price *shown)
{
    json_t *view =
        json_pack("{ssss}", "model", record_name(shown), "currency", self->env->config.currency);
    shape_add_to_json(&price_shape, shown, view);
    return view;
}

void on_price_set(accounts *self, call *asked)
{
    const char *model = field_text_or(asked->body->head, "name", "");
    price given;
    failure why;
    if (!*model || strlen(model) > MODEL_NAME_MAX_BYTES) {
        refuse(asked, KIND_INVALID_REQUEST, "a model's name has 1 to %d bytes",
               MODEL_NAME_MAX_BYTES);
    } else if (!shape_decode(&price_shape, asked->body->head, &given, (shape_rules){0}, &why)) {
        refuse_with(asked, &why);
    } else if (!record_find(self->prices, model) && records_count(self->prices) >= PRICES_MAX) {
        refuse(asked, KIND_QUOTA_EXCEEDED, "the table holds at most %d prices", PRICES_MAX);
    } else {
        price *changed = record_change(self->prices, model);
        *changed = given;
        price_earlier_spending(self);
        reply(asked, json_pack("{so}", "price", price_view(self, changed)));
    }
}

void on_price_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list all = records_under(self->prices, "");
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++)
        json_array_append_new(views, price_view(self, all.items[i]));
    reply(asked, json_pack("{so}", "prices", views));
}

void on_price_remove(accounts *self, call *asked)
{
    const char *model = field_text_or(asked->body->head, "name", "");
    price *removed = record_find(self->prices, model);
    if (!removed) {
        refuse(asked, KIND_NOT_FOUND, "there is no price for %.200s", model);
        return;
    }
    record_remove(removed);
    reply(asked, NULL);
}
