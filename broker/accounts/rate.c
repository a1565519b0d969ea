/* Requests a minute, for each key and each user. */
#include "broker/accounts/state.h"
#include <inttypes.h>
#include <math.h>

#define MINUTE (60 * SECOND)

typedef enum { BUCKET_KEY, BUCKET_USER, BUCKET_COUNT } bucket_kind;

static short_text bucket_name(const identity *who, bucket_kind kind)
{
    if (kind == BUCKET_KEY)
        return short_format("%s:key:%s", who->tenant, who->key_hash.hex);
    return short_format("%s:user:%s", who->tenant, who->user);
}

/* How long the bucket needs to fill up. */
static int64_t debt_of(const accounts *self, const identity *who, bucket_kind kind)
{
    const bucket *found = record_find(self->buckets, bucket_name(who, kind).text);
    return found && found->full_at > self->env->now ? found->full_at - self->env->now : 0;
}

int64_t rate_limit(const accounts *self, const identity *who)
{
    int64_t own = tenant_limit(self, who->tenant, LIMIT_REQUESTS_PER_MINUTE);
    return own < 0 ? self->env->config.requests_per_minute : own;
}

int64_t rate_used(const accounts *self, const identity *who)
{
    return (int64_t)ceil((double)debt_of(self, who, BUCKET_USER) * (double)rate_limit(self, who) /
                         MINUTE);
}

bool rate_take(accounts *self, const identity *who, failure *why)
{
    int64_t per_minute = who->owner ? 0 : rate_limit(self, who);
    if (per_minute == 0)
        return true;
    int64_t cost = MINUTE / per_minute;
    int64_t debts[BUCKET_COUNT];
    for (bucket_kind kind = 0; kind < BUCKET_COUNT; kind++) {
        debts[kind] = debt_of(self, who, kind) + cost;
        if (debts[kind] <= MINUTE)
            continue;
        double wait_s = ceil((double)(debts[kind] - MINUTE) * 10 / SECOND) / 10;
        fail(why, KIND_RATE_LIMITED,
             "this %s has reached its limit of %" PRId64 " requests a minute; it resets in %.1f s",
             kind == BUCKET_KEY ? "key" : "user", per_minute, wait_s);
        why->retry_after_s = wait_s;
        return false;
    }
    for (bucket_kind kind = 0; kind < BUCKET_COUNT; kind++) {
        bucket *drawn = record_change(self->buckets, bucket_name(who, kind).text);
        drawn->full_at = self->env->now + debts[kind];
    }
    return true;
}
