/* What a tenant may use in a calendar month, in UTC. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "common/clock.h"

const char *const limit_names[] = {"questions",           "tokens", "connections", "descriptions",
                                   "requests_per_minute", NULL};

int64_t tenant_limit(broker *self, const char *tenant, const char *name)
{
    const json_t *record = record_find(self, "tenant:%s", tenant);
    const json_t *plan = record_find(self, "plan:%s", field_text_or(record, "plan", ""));
    return field_integer(field(record, "limits"), name,
                         field_integer(field(plan, "limits"), name, -1));
}

static int64_t month_end(int64_t now)
{
    time_t seconds = (time_t)(now / SECOND);
    struct tm today;
    gmtime_r(&seconds, &today);
    struct tm next = {.tm_year = today.tm_year, .tm_mon = today.tm_mon + 1, .tm_mday = 1};
    return (int64_t)timegm(&next) * SECOND;
}

static short_text usage_name(const char *tenant, bool owner)
{
    return short_format("usage:%s:%s", tenant, owner ? "owner" : "keys");
}

static int64_t usage_of(broker *self, const char *tenant, bool owner, const char *name)
{
    const json_t *usage = field(self->records, usage_name(tenant, owner).text);
    return self->now < field_integer(usage, "resets_us", 0) ? field_integer(usage, name, 0) : 0;
}

void usage_add(broker *self, const char *tenant, bool owner, const char *name, int64_t amount)
{
    if (amount == 0 || !record_find(self, "tenant:%s", tenant))
        return;
    json_t *usage = record_change(self, "%s", usage_name(tenant, owner).text);
    if (self->now >= field_integer(usage, "resets_us", 0)) {
        for (const char *const *counted = limit_names; *counted; counted++)
            json_object_del(usage, *counted);
        field_set_integer(usage, "resets_us", month_end(self->now));
    }
    int64_t total = field_integer(usage, name, 0) + amount;
    field_set_integer(usage, name, total > 0 ? total : 0);
}

int64_t quota_left(broker *self, const char *tenant, bool owner, const char *name)
{
    int64_t limit = owner ? -1 : tenant_limit(self, tenant, name);
    if (limit < 0)
        return INT64_MAX;
    int64_t used = usage_of(self, tenant, owner, name);
    return used < limit ? limit - used : 0;
}

bool quota_allows(broker *self, const char *tenant, bool owner, const char *name, int64_t amount,
                  failure *why)
{
    int64_t left = quota_left(self, tenant, owner, name);
    if (amount <= left)
        return true;
    int64_t resets = month_end(self->now);
    fail(why, KIND_QUOTA_EXCEEDED,
         "the quota of %" PRId64 " %s a month has %" PRId64 " left, and this needs %" PRId64
         "; it resets on %.10s",
         tenant_limit(self, tenant, name), name, left, amount, clock_format(resets).text);
    int64_t whole_seconds = (resets - self->now) / SECOND + 1;
    why->retry_after_s = (double)whole_seconds;
    return false;
}

bool budget_admit_run(broker *self, const request *asked, failure *why)
{
    bool needs_model = field(request_field(asked, "request"), "question");
    if (!quota_allows(self, asked->tenant, asked->owner, "questions", 1, why) ||
        !quota_allows(self, asked->tenant, asked->owner, "tokens", needs_model, why) ||
        !rate_take(self, asked, why))
        return false;
    usage_add(self, asked->tenant, asked->owner, "questions", 1);
    return true;
}

static int64_t connection_count(broker *self, const char *tenant)
{
    json_auto_t *sources = records_under(self, "source:%s:", tenant);
    return (int64_t)json_object_size(sources);
}

bool budget_allows_connection(broker *self, const request *asked, failure *why)
{
    int64_t limit = asked->owner ? -1 : tenant_limit(self, asked->tenant, "connections");
    if (limit < 0 || connection_count(self, asked->tenant) < limit)
        return true;
    return fail(why, KIND_QUOTA_EXCEEDED,
                "the quota of %" PRId64
                " active connections is used up; it frees when a database is removed",
                limit);
}

static json_t *limit_view(int64_t used, int64_t limit)
{
    json_t *view = json_pack("{sIsnsn}", "used", (json_int_t)used, "limit", "left");
    if (limit >= 0) {
        field_set_integer(view, "limit", limit);
        field_set_integer(view, "left", used < limit ? limit - used : 0);
    }
    return view;
}

static json_t *usage_view(broker *self, const request *asked, bool owners_own, const char *name)
{
    if (text_equal(name, "requests_per_minute")) {
        int64_t limit = owners_own ? 0 : rate_limit(self, asked);
        return limit_view(asked->owner ? 0 : rate_used(self, asked), limit > 0 ? limit : -1);
    }
    int64_t used = text_equal(name, "connections")
                       ? connection_count(self, asked->tenant)
                       : usage_of(self, asked->tenant, owners_own, name);
    return limit_view(used, owners_own ? -1 : tenant_limit(self, asked->tenant, name));
}

void on_usage(broker *self, request *asked)
{
    bool owners_own = asked->owner && !request_field(asked, "tenant");
    json_t *limits = json_object();
    for (const char *const *name = limit_names; *name; name++)
        json_object_set_new(limits, *name, usage_view(self, asked, owners_own, *name));
    json_t *plan = owners_own ? NULL : field(record_find(self, "tenant:%s", asked->tenant), "plan");
    reply(self, asked,
          json_pack("{sssO?ssso}", "tenant", asked->tenant, "plan", plan, "resets_at",
                    clock_format(month_end(self->now)).text, "limits", limits));
}
