/* Tenants, and the named plans that give them limits. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "broker/core/sources.h"
#include "common/clock.h"

size_t tenant_count(broker *self)
{
    json_auto_t *tenants = records_under(self, "tenant:");
    return json_object_size(tenants);
}

size_t team_count(broker *self)
{
    json_auto_t *tenants = records_under(self, "tenant:");
    size_t count = 0;
    const char *name;
    json_t *tenant;
    json_object_foreach (tenants, name, tenant)
        count += !field_flag(tenant, "benchmark");
    return count;
}

static bool check_limits(const request *asked, failure *why)
{
    json_t *limits = request_field(asked, "limits");
    if (limits && !json_is_object(limits))
        return fail(why, KIND_INVALID_REQUEST, "\"limits\" must be a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach (limits, name, value) {
        if (!text_in(name, limit_names))
            return fail(
                why, KIND_INVALID_REQUEST,
                "%.64s is no limit: they are questions, tokens, connections, descriptions and "
                "requests_per_minute",
                name);
        if (!json_is_null(value) && field_integer(limits, name, -1) < 0)
            return fail(why, KIND_INVALID_REQUEST, "the limit %s must be a whole number, 0 or more",
                        name);
    }
    return true;
}

static bool check_folders(const request *asked, failure *why)
{
    const json_t *folders = request_field(asked, "folders");
    bool well_formed = !folders || json_is_array(folders);
    size_t index;
    json_t *folder;
    json_array_foreach (folders, index, folder)
        well_formed &= json_is_string(folder) && json_string_value(folder)[0] == '/';
    return well_formed ||
           fail(why, KIND_INVALID_REQUEST, "\"folders\" must be a list of absolute paths");
}

static bool check_tenant(broker *self, const request *asked, bool is_new, failure *why)
{
    const char *name = request_text(asked, "name");
    const char *plan = field_text_or(asked->body->head, "plan", "");
    if (!name_check(name, "tenant", why) || !check_limits(asked, why) || !check_folders(asked, why))
        return false;
    bool exists = record_find(self, "tenant:%s", name);
    if (is_new && exists)
        return fail(why, KIND_INVALID_REQUEST, "there is already a tenant named %s", name);
    if (!is_new && !exists)
        return fail(why, KIND_NOT_FOUND, "there is no tenant named %s", name);
    if (*plan && !record_find(self, "plan:%s", plan))
        return fail(why, KIND_NOT_FOUND, "there is no plan named %.100s", plan);
    return true;
}

static json_t *plan_view(const json_t *record, const request *asked)
{
    (void)asked;
    return json_pack("{sOso}", "name", field(record, "name"), "limits",
                     fields_merged(field(record, "limits"), NULL));
}

static json_t *tenant_view(const json_t *tenant, const request *asked)
{
    json_t *view = plan_view(tenant, asked);
    json_auto_t *none = json_array();
    field_set(view, "plan", field(tenant, "plan"));
    field_set(view, "folders", field(tenant, "folders") ? field(tenant, "folders") : none);
    field_set(view, "created_at", field(tenant, "created_at"));
    return view;
}

static void change_limits(json_t *record, const request *asked)
{
    field_set(record, "name", request_field(asked, "name"));
    json_object_set_new(record, "limits",
                        fields_merged(field(record, "limits"), request_field(asked, "limits")));
}

static void write_tenant(broker *self, request *asked, bool is_new)
{
    failure why;
    if (!check_tenant(self, asked, is_new, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    json_t *tenant = record_change(self, "tenant:%s", request_text(asked, "name"));
    change_limits(tenant, asked);
    if (is_new)
        field_set_text(tenant, "created_at", clock_format(self->now).text);
    if (json_is_true(request_field(asked, "benchmark")))
        field_set_flag(tenant, "benchmark", true);
    if (request_field(asked, "folders"))
        field_set(tenant, "folders", request_field(asked, "folders"));
    const char *plan = request_text(asked, "plan");
    if (plan)
        field_set_text(tenant, "plan", *plan ? plan : NULL);
    reply(self, asked, json_pack("{so}", "tenant", tenant_view(tenant, asked)));
}

void on_tenant_create(broker *self, request *asked)
{
    write_tenant(self, asked, true);
}

void on_tenant_set(broker *self, request *asked)
{
    write_tenant(self, asked, false);
}

void on_tenant_list(broker *self, request *asked)
{
    json_auto_t *tenants = records_under(self, "tenant:");
    reply(self, asked, json_pack("{so}", "tenants", records_view(tenants, asked, tenant_view)));
}

/* `records` is handed over. */
static void remove_records(broker *self, json_t *records)
{
    const char *name;
    json_t *record;
    json_object_foreach (records, name, record) {
        if (text_starts_with(name, "source:"))
            source_remove(self, record);
        else
            record_remove(self, "%s", name);
    }
    json_decref(records);
}

void on_tenant_remove(broker *self, request *asked)
{
    const char *name = request_text(asked, "name");
    failure why;
    if (!check_tenant(self, asked, false, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    if (text_equal(name, DEFAULT_TENANT)) {
        refuse(self, asked, KIND_INVALID_REQUEST, "the owner works in the tenant %s, so it stays",
               name);
        return;
    }
    remove_records(self, records_under(self, "source:%s:", name));
    remove_records(self, tenant_keys(self, name));
    remove_records(self, records_under(self, "usage:%s:", name));
    remove_records(self, records_under(self, "rate:%s:", name));
    record_remove(self, "report:%s", name);
    store_do(self, CHANNEL_RECORDS, OP_DELETE, short_format("report/%s", name).text, NULL);
    record_remove(self, "tenant:%s", name);
    reply(self, asked, NULL);
}

void on_quota_set(broker *self, request *asked)
{
    failure why;
    if (!name_check(request_text(asked, "name"), "plan", &why) || !check_limits(asked, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    json_t *plan = record_change(self, "plan:%s", request_text(asked, "name"));
    change_limits(plan, asked);
    reply(self, asked, json_pack("{so}", "plan", plan_view(plan, asked)));
}

void on_quota_list(broker *self, request *asked)
{
    json_auto_t *plans = records_under(self, "plan:");
    reply(self, asked, json_pack("{so}", "plans", records_view(plans, asked, plan_view)));
}
