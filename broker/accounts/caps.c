/* The most that a user may spend in a month. */
#include "broker/accounts/spending_state.h"

enum { CAPS_MAX = 100000 };

static cap *cap_find(const accounts *self, const char *tenant_name, const char *user)
{
    return record_find(self->caps, short_join(tenant_name, ':', user).text);
}

cap cap_of(const accounts *self, spender who)
{
    cap most = {-1, -1};
    if (records_count(self->caps) == 0 || text_equal(who.user, OWNER_USER))
        return most;
    const cap *shared = cap_find(self, who.tenant, EVERY_USER);
    const cap *own = cap_find(self, who.tenant, who.user);
    if (shared)
        most = *shared;
    if (own && own->tokens >= 0)
        most.tokens = own->tokens;
    if (own && own->cost >= 0)
        most.cost = own->cost;
    return most;
}

void cap_describe(const cap *shown, json_t *view)
{
    json_object_set_new(view, "tokens",
                        shown->tokens < 0 ? json_null() : json_integer(shown->tokens));
    json_object_set_new(view, "cost", shown->cost < 0 ? json_null() : json_real(shown->cost));
}

static json_t *cap_view(const cap *shown)
{
    json_t *view = json_pack("{ss}", "user", strchr(record_name(shown), ':') + 1);
    cap_describe(shown, view);
    return view;
}

static bool check_cap(const accounts *self, const call *asked, cap *given, failure *why)
{
    const char *user = call_text(asked, "name");
    if ((!text_equal(user, EVERY_USER) && !name_check(user, "user", why)) ||
        !shape_decode(&cap_shape, asked->body->head, given, (shape_rules){0}, why))
        return false;
    if (text_equal(user, OWNER_USER))
        return fail(why, KIND_INVALID_REQUEST, "the owner has no cap");
    if (given->tokens < 0 && given->cost < 0)
        return fail(why, KIND_INVALID_REQUEST, "a cap needs `tokens`, `cost` or both");
    if (given->cost >= 0 && records_count(self->prices) == 0)
        return fail(why, KIND_INVALID_REQUEST,
                    "no model has a price, so a cap on cost would stop nothing; the owner sets "
                    "prices with `askq price set`");
    return records_count(self->caps) < CAPS_MAX || cap_find(self, asked->who.tenant, user) ||
           fail(why, KIND_QUOTA_EXCEEDED, "askq keeps at most %d caps", CAPS_MAX);
}

void on_cap_set(accounts *self, call *asked)
{
    cap given;
    failure why;
    if (!check_cap(self, asked, &given, &why)) {
        refuse_with(asked, &why);
        return;
    }
    cap *changed = record_change(self->caps,
                                 short_join(asked->who.tenant, ':', call_text(asked, "name")).text);
    *changed = given;
    reply(asked, json_pack("{so}", "cap", cap_view(changed)));
}

void on_cap_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list all =
        records_under(self->caps, short_join(asked->who.tenant, ':', "").text);
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++)
        json_array_append_new(views, cap_view(all.items[i]));
    reply(asked, json_pack("{so}", "caps", views));
}

void on_cap_remove(accounts *self, call *asked)
{
    const char *user = field_text_or(asked->body->head, "name", "");
    cap *removed = cap_find(self, asked->who.tenant, user);
    if (!removed) {
        refuse(asked, KIND_NOT_FOUND, "there is no cap for %.100s", user);
        return;
    }
    record_remove(removed);
    reply(asked, NULL);
}
