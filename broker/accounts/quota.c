/* What a tenant may use in a calendar month, in UTC, and what it may keep. */
#include "broker/accounts/spending.h"
#include "broker/accounts/state.h"
#include "common/clock.h"
#include <inttypes.h>

payer payer_of(const identity *who)
{
    return (payer){who->tenant, who->owner};
}

static short_text usage_name(payer paying)
{
    return short_join(paying.tenant, ':', paying.owner ? "owner" : "keys");
}

static int64_t used_by(const accounts *self, payer paying, limit which)
{
    const usage *counted = record_find(self->usages, usage_name(paying).text);
    return counted && self->env->now < counted->resets ? counted->used[which] : 0;
}

void quota_charge(accounts *self, payer paying, limit which, int64_t amount)
{
    if (amount == 0 || !tenant_find(self, paying.tenant))
        return;
    usage *counted = record_change(self->usages, usage_name(paying).text);
    if (self->env->now >= counted->resets)
        *counted = (usage){.resets = month_end(self->env->now)};
    int64_t total = counted->used[which] + amount;
    counted->used[which] = total > 0 ? total : 0;
}

int64_t quota_left(const accounts *self, payer paying, limit which)
{
    int64_t most = paying.owner ? -1 : tenant_limit(self, paying.tenant, which);
    if (most < 0)
        return INT64_MAX;
    int64_t used = used_by(self, paying, which);
    return used < most ? most - used : 0;
}

bool quota_allows(const accounts *self, payer paying, limit which, int64_t amount, failure *why)
{
    int64_t left = quota_left(self, paying, which);
    if (amount <= left)
        return true;
    int64_t resets = month_end(self->env->now);
    fail(why, KIND_QUOTA_EXCEEDED,
         "the quota of %" PRId64 " %s a month has %" PRId64 " left, and this needs %" PRId64
         "; it resets on %.10s",
         tenant_limit(self, paying.tenant, which), limit_names[which], left, amount,
         clock_format(resets).text);
    int64_t whole_seconds = (resets - self->env->now) / SECOND + 1;
    why->retry_after_s = (double)whole_seconds;
    return false;
}

static int64_t bytes_kept_by(const accounts *self, payer paying)
{
    const holding *kept = record_find(self->holdings, usage_name(paying).text);
    return kept ? kept->bytes : 0;
}

bool quota_allows_bytes(const accounts *self, payer paying, int64_t size, failure *why)
{
    int64_t most = paying.owner ? -1 : tenant_limit(self, paying.tenant, LIMIT_RESULT_BYTES);
    if (most < 0 || size == 0 || size <= most - bytes_kept_by(self, paying))
        return true;
    return fail(why, KIND_QUOTA_EXCEEDED,
                "the quota of %" PRId64 " bytes of stored results has no room for this: %" PRId64
                " are in use; it frees when runs expire or are deleted",
                most, bytes_kept_by(self, paying));
}

void quota_keep_bytes(accounts *self, payer paying, int64_t size)
{
    if (size == 0 || !tenant_find(self, paying.tenant))
        return;
    holding *kept = record_change(self->holdings, usage_name(paying).text);
    kept->bytes = kept->bytes + size > 0 ? kept->bytes + size : 0;
}

bool quota_admit_run(accounts *self, const identity *who, bool needs_model, failure *why)
{
    if (!quota_allows(self, payer_of(who), LIMIT_QUESTIONS, 1, why) ||
        !quota_allows(self, payer_of(who), LIMIT_TOKENS, needs_model, why) ||
        (needs_model &&
         !spending_allows(self, (spender){who->tenant, who->user}, (outlay){.tokens = 1}, why)) ||
        !quota_allows_bytes(self, payer_of(who), 1, why) || !rate_take(self, who, why))
        return false;
    quota_charge(self, payer_of(who), LIMIT_QUESTIONS, 1);
    return true;
}

bool quota_allows_connection(const accounts *self, const identity *who, int64_t connections,
                             failure *why)
{
    int64_t most = who->owner ? -1 : tenant_limit(self, who->tenant, LIMIT_CONNECTIONS);
    if (most < 0 || connections < most)
        return true;
    return fail(why, KIND_QUOTA_EXCEEDED,
                "the quota of %" PRId64
                " active connections is used up; it frees when a database is removed",
                most);
}

static json_t *limit_view(int64_t used, int64_t most)
{
    json_t *view = json_pack("{sIsnsn}", "used", (json_int_t)used, "limit", "left");
    if (most >= 0) {
        field_set_integer(view, "limit", most);
        field_set_integer(view, "left", used < most ? most - used : 0);
    }
    return view;
}

static json_t *usage_view(const accounts *self, const identity *who, limit which,
                          int64_t connections)
{
    bool owners_own = who->spans_tenants;
    if (which == LIMIT_REQUESTS_PER_MINUTE) {
        int64_t most = owners_own ? 0 : rate_limit(self, who);
        return limit_view(who->owner ? 0 : rate_used(self, who), most > 0 ? most : -1);
    }
    payer paying = {who->tenant, owners_own};
    int64_t used = which == LIMIT_CONNECTIONS    ? connections
                   : which == LIMIT_RESULT_BYTES ? bytes_kept_by(self, paying)
                                                 : used_by(self, paying, which);
    return limit_view(used, owners_own ? -1 : tenant_limit(self, who->tenant, which));
}

json_t *quota_view(const accounts *self, const identity *who, int64_t connections)
{
    json_t *views = json_object();
    for (limit which = 0; which < LIMIT_COUNT; which++)
        json_object_set_new(views, limit_names[which], usage_view(self, who, which, connections));
    const tenant *own = who->spans_tenants ? NULL : tenant_find(self, who->tenant);
    return json_pack("{ssss?ssso}", "tenant", who->tenant, "plan", own ? own->tier : NULL,
                     "resets_at", clock_format(month_end(self->env->now)).text, "limits", views);
}
