/* Token buckets. Each is one number: the time at which it will be full again. */
#include "broker/budget/budget.h"
#include <math.h>

#define MINUTE (60 * SECOND)

enum { BUCKET_KEY, BUCKET_USER, BUCKET_COUNT };

static short_text bucket_name(const request *asked, int bucket)
{
    if (bucket == BUCKET_KEY)
        return short_format("rate:%s:key:%s", asked->tenant, asked->key_hash.hex);
    return short_format("rate:%s:user:%s", asked->tenant, asked->user);
}

/* How long the bucket needs to fill up. */
static int64_t debt_of(broker *self, const request *asked, int bucket)
{
    int64_t full_at =
        field_integer(field(self->records, bucket_name(asked, bucket).text), "full_us", 0);
    return full_at > self->now ? full_at - self->now : 0;
}

int64_t rate_limit(broker *self, const request *asked)
{
    int64_t limit = tenant_limit(self, asked->tenant, "requests_per_minute");
    return limit < 0 ? self->config.requests_per_minute : limit;
}

int64_t rate_used(broker *self, const request *asked)
{
    return (int64_t)ceil((double)debt_of(self, asked, BUCKET_USER) *
                         (double)rate_limit(self, asked) / MINUTE);
}

bool rate_take(broker *self, const request *asked, failure *why)
{
    int64_t limit = asked->owner ? 0 : rate_limit(self, asked);
    if (limit == 0)
        return true;
    int64_t cost = MINUTE / limit;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        int64_t excess = debt_of(self, asked, bucket) + cost - MINUTE;
        if (excess <= 0)
            continue;
        double wait_s = ceil((double)excess * 10 / SECOND) / 10;
        fail(why, KIND_RATE_LIMITED,
             "this %s has reached its limit of %" PRId64 " requests a minute; it resets in %.1f s",
             bucket == BUCKET_KEY ? "key" : "user", limit, wait_s);
        why->retry_after_s = wait_s;
        return false;
    }
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        int64_t full_at = self->now + debt_of(self, asked, bucket) + cost;
        field_set_integer(record_change(self, "%s", bucket_name(asked, bucket).text), "full_us",
                          full_at);
    }
    return true;
}
