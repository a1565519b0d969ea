/* Tenants, and the tiers that give them limits. Users know a tier as a plan. */
#include "broker/accounts/state.h"
#include "common/clock.h"
#include <stdlib.h>

static bool check_limits(const call *asked, failure *why)
{
    json_t *given = call_field(asked, "limits");
    if (given && !json_is_object(given))
        return fail(why, KIND_INVALID_REQUEST, "\"limits\" must be a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        if (!text_in(name, limit_names))
            return fail(why, KIND_INVALID_REQUEST,
                        "%.64s is no limit: they are questions, tokens, connections, descriptions, "
                        "requests_per_minute and result_bytes",
                        name);
        if (!json_is_null(value) && field_integer(given, name, -1) < 0)
            return fail(why, KIND_INVALID_REQUEST, "the limit %s must be a whole number, 0 or more",
                        name);
    }
    return true;
}

/* Null removes one. */
static void change_limits(limits *changed, const call *asked)
{
    const json_t *given = call_field(asked, "limits");
    for (limit which = 0; which < LIMIT_COUNT; which++)
        if (json_object_get(given, limit_names[which]))
            changed->of[which] = field_integer(given, limit_names[which], -1);
}

static bool check_folders(const call *asked, failure *why)
{
    const json_t *folders = call_field(asked, "folders");
    bool well_formed = !folders || json_is_array(folders);
    size_t index;
    json_t *folder;
    json_array_foreach (folders, index, folder)
        well_formed &= json_is_string(folder) && json_string_value(folder)[0] == '/';
    return well_formed ||
           fail(why, KIND_INVALID_REQUEST, "\"folders\" must be a list of absolute paths");
}

static void change_folders(text_list *changed, const call *asked)
{
    const json_t *folders = call_field(asked, "folders");
    if (folders)
        text_list_release(changed);
    size_t index;
    json_t *folder;
    json_array_foreach (folders, index, folder)
        text_list_add(changed, json_string_value(folder));
}

static bool check_tenant(const accounts *self, const call *asked, bool is_new, failure *why)
{
    const char *name = call_text(asked, "name");
    const char *tier_name = field_text_or(asked->body->head, "plan", "");
    if (!name_check(name, "tenant", why) || !check_limits(asked, why) || !check_folders(asked, why))
        return false;
    if (is_new && tenant_find(self, name))
        return fail(why, KIND_INVALID_REQUEST, "there is already a tenant named %s", name);
    if (!is_new && !tenant_find(self, name))
        return fail(why, KIND_NOT_FOUND, "there is no tenant named %s", name);
    if (*tier_name && !record_find(self->tiers, tier_name))
        return fail(why, KIND_NOT_FOUND, "there is no plan named %.100s", tier_name);
    return true;
}

static json_t *limited_view(const char *name, const limits *set)
{
    return json_pack("{ssso}", "name", name, "limits", shape_to_json(&limits_shape, set));
}

static json_t *tenant_view(const tenant *shown)
{
    json_t *view = limited_view(record_name(shown), &shown->limits);
    json_t *folders = json_array();
    for (size_t i = 0; i < shown->folders.count; i++)
        json_array_append_new(folders, json_string(shown->folders.items[i]));
    field_set_text(view, "plan", shown->tier);
    json_object_set_new(view, "folders", folders);
    field_set_text(view, "created_at", shown->created_at);
    return view;
}

static void write_tenant(accounts *self, call *asked, bool is_new)
{
    failure why;
    if (!check_tenant(self, asked, is_new, &why)) {
        refuse_with(asked, &why);
        return;
    }
    tenant *changed = record_change(self->tenants, call_text(asked, "name"));
    if (is_new)
        changed->created_at = text_copy(clock_format(self->env->now).text);
    change_limits(&changed->limits, asked);
    change_folders(&changed->folders, asked);
    changed->benchmark |= call_flag(asked, "benchmark");
    const char *tier_name = call_text(asked, "plan");
    if (tier_name) {
        free(changed->tier);
        changed->tier = *tier_name ? text_copy(tier_name) : NULL;
    }
    reply(asked, json_pack("{so}", "tenant", tenant_view(changed)));
}

void on_tenant_create(accounts *self, call *asked)
{
    write_tenant(self, asked, true);
}

void on_tenant_set(accounts *self, call *asked)
{
    write_tenant(self, asked, false);
}

void on_tenant_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list tenants = tenants_all(self);
    json_t *views = json_array();
    for (size_t i = 0; i < tenants.count; i++)
        json_array_append_new(views, tenant_view(tenants.items[i]));
    reply(asked, json_pack("{so}", "tenants", views));
}

bool tenant_check_removal(const accounts *self, const call *asked, failure *why)
{
    if (text_equal(call_text(asked, "name"), DEFAULT_TENANT))
        return fail(why, KIND_INVALID_REQUEST, "the owner works in the tenant %s, so it stays",
                    DEFAULT_TENANT);
    return check_tenant(self, asked, false, why);
}

void tenant_remove(accounts *self, const char *name)
{
    AUTO_RECORDS record_list keys = keys_of(self, name);
    for (size_t i = 0; i < keys.count; i++)
        key_revoke(self, keys.items[i]);
    records_remove_under(self->holdings, short_join(name, ':', "").text);
    records_remove_under(self->usages, short_join(name, ':', "").text);
    records_remove_under(self->buckets, short_join(name, ':', "").text);
    records_remove_under(self->caps, short_join(name, ':', "").text);
    records_remove_under(self->spendings, short_join(name, ':', "").text);
    people_remove(self, name);
    report_remove(self, name);
    record_remove(record_find(self->tenants, name));
}

static json_t *tier_view(const tier *shown)
{
    return limited_view(record_name(shown), &shown->limits);
}

void on_quota_set(accounts *self, call *asked)
{
    failure why;
    if (!name_check(call_text(asked, "name"), "plan", &why) || !check_limits(asked, &why)) {
        refuse_with(asked, &why);
        return;
    }
    tier *changed = record_change(self->tiers, call_text(asked, "name"));
    change_limits(&changed->limits, asked);
    reply(asked, json_pack("{so}", "plan", tier_view(changed)));
}

void on_quota_list(accounts *self, call *asked)
{
    AUTO_RECORDS record_list tiers = records_under(self->tiers, "");
    json_t *views = json_array();
    for (size_t i = 0; i < tiers.count; i++)
        json_array_append_new(views, tier_view(tiers.items[i]));
    reply(asked, json_pack("{so}", "plans", views));
}
