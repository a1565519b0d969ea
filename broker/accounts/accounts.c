/* The records of this folder, and who is who. */
#include "broker/accounts/spending_state.h"
#include "common/clock.h"
#include <stdlib.h>

/* So that a busy key does not write to the store at every request. */
enum { USE_NOTED_EVERY = 60 * SECOND };

const char *const limit_names[] = {
    "questions",           "tokens",       "connections", "descriptions",
    "requests_per_minute", "result_bytes", NULL};

static const shape_field limit_fields[] = {
    {"questions", AS_INTEGER(limits, of[LIMIT_QUESTIONS]), .fallback = -1},
    {"tokens", AS_INTEGER(limits, of[LIMIT_TOKENS]), .fallback = -1},
    {"connections", AS_INTEGER(limits, of[LIMIT_CONNECTIONS]), .fallback = -1},
    {"descriptions", AS_INTEGER(limits, of[LIMIT_DESCRIPTIONS]), .fallback = -1},
    {"requests_per_minute", AS_INTEGER(limits, of[LIMIT_REQUESTS_PER_MINUTE]), .fallback = -1},
    {"result_bytes", AS_INTEGER(limits, of[LIMIT_RESULT_BYTES]), .fallback = -1},
};
const shape limits_shape = {SHAPE_OF(limits, limit_fields)};

static const shape_field tenant_fields[] = {
    {"plan", AS_TEXT(tenant, tier)},           {"limits", AS_STRUCT(tenant, limits, limits_shape)},
    {"folders", AS_TEXTS(tenant, folders)},    {"created_at", AS_TEXT(tenant, created_at)},
    {"benchmark", AS_FLAG(tenant, benchmark)},
};
static const shape tenant_shape = {SHAPE_OF(tenant, tenant_fields)};

static const shape_field tier_fields[] = {
    {"limits", AS_STRUCT(tier, limits, limits_shape)},
};
static const shape tier_shape = {SHAPE_OF(tier, tier_fields)};

static const shape_field key_fields[] = {
    {"name", AS_TEXT(api_key, name)},
    {"tenant", AS_CHARS(api_key, tenant)},
    {"user", AS_CHARS(api_key, user)},
    {"admin", AS_FLAG(api_key, admin), .when_default = DEFAULT_WRITTEN},
    {"created_at", AS_TEXT(api_key, created_at)},
    {"groups", AS_JSON(api_key, groups)},
    {"attributes", AS_OBJECT(api_key, attributes)},
    {"expires_us", AS_INTEGER(api_key, expires)},
    {"last_used_us", AS_INTEGER(api_key, last_used)},
    {"sign_in", AS_FLAG(api_key, is_sign_in)},
};
const shape api_key_shape = {SHAPE_OF(api_key, key_fields)};

static const shape_field person_fields[] = {
    {"issuer", AS_TEXT(person, issuer)},
    {"subject", AS_TEXT(person, subject)},
    {"admin", AS_FLAG(person, admin)},
    {"groups", AS_JSON(person, groups)},
    {"attributes", AS_OBJECT(person, attributes)},
    {"last_sign_in_us", AS_INTEGER(person, last_sign_in)},
    {"withdrawn", AS_FLAG(person, is_withdrawn)},
    {"sign_ins", AS_TEXTS(person, sign_ins)},
};
static const shape person_shape = {SHAPE_OF(person, person_fields)};

static const shape_field place_fields[] = {{"person", AS_TEXT(place, person_name)}};
static const shape place_shape = {SHAPE_OF(place, place_fields)};

static const shape_field usage_fields[] = {
    {"questions", AS_INTEGER(usage, used[LIMIT_QUESTIONS])},
    {"tokens", AS_INTEGER(usage, used[LIMIT_TOKENS])},
    {"descriptions", AS_INTEGER(usage, used[LIMIT_DESCRIPTIONS])},
    {"resets_us", AS_INTEGER(usage, resets)},
};
static const shape usage_shape = {SHAPE_OF(usage, usage_fields)};

static const shape_field holding_fields[] = {{"bytes", AS_INTEGER(holding, bytes)}};
static const shape holding_shape = {SHAPE_OF(holding, holding_fields)};

static const shape_field bucket_fields[] = {{"full_us", AS_INTEGER(bucket, full_at)}};
static const shape bucket_shape = {SHAPE_OF(bucket, bucket_fields)};

static const shape_field report_fields[] = {
    {"report", AS_CHARS(report, stored.version)},
    {"report_bytes", AS_INTEGER(report, stored.size)},
    {"stale", AS_TEXTS(report, stale)},
};
static const shape report_shape = {SHAPE_OF(report, report_fields)};

static digest hash_of_key(const char *key)
{
    return digest_of(key ? key : "", key ? strlen(key) : 0);
}

accounts *accounts_new(broker_env *env, storage *store, records *kept)
{
    accounts *self = NEW(accounts);
    *self = (accounts){
        .env = env,
        .store = store,
        .owner_key_hash = hash_of_key(env->config.owner_key),
        .gateway_key_hash = hash_of_key(env->config.gateway_key),
        .tenants = records_open(kept, "tenant:", &tenant_shape),
        .tiers = records_open(kept, "plan:", &tier_shape),
        .keys = records_open(kept, "key:", &api_key_shape),
        .usages = records_open(kept, "usage:", &usage_shape),
        .holdings = records_open(kept, "holding:", &holding_shape),
        .buckets = records_open(kept, "rate:", &bucket_shape),
        .reports = records_open(kept, "report:", &report_shape),
        .people = records_open(kept, "person:", &person_shape),
        .places = records_open(kept, "place:", &place_shape),
        .prices = records_open(kept, "price:", &price_shape),
        .caps = records_open(kept, "cap:", &cap_shape),
        .spendings = records_open(kept, "spent:", &spending_shape),
    };
    TAILQ_INIT(&self->report_readers);
    return self;
}

void accounts_destroy(accounts **self)
{
    free(*self);
    *self = NULL;
}

void accounts_open(accounts *self)
{
    if (tenant_find(self, DEFAULT_TENANT))
        return;
    tenant *first = record_change(self->tenants, DEFAULT_TENANT);
    first->created_at = text_copy(clock_format(self->env->now).text);
}

const tenant *tenant_find(const accounts *self, const char *name)
{
    return record_find(self->tenants, name);
}

size_t tenant_count(const accounts *self)
{
    return records_count(self->tenants);
}

record_list tenants_all(const accounts *self)
{
    return records_under(self->tenants, "");
}

int64_t tenant_limit(const accounts *self, const char *name, limit which)
{
    const tenant *limited = tenant_find(self, name);
    if (limited && limited->limits.of[which] >= 0)
        return limited->limits.of[which];
    const tier *shared = limited ? record_find(self->tiers, limited->tier) : NULL;
    return shared ? shared->limits.of[which] : -1;
}

static bool identify_owner(const accounts *self, const char *named_tenant, identity *who,
                           failure *why)
{
    const char *name = named_tenant ? named_tenant : DEFAULT_TENANT;
    if (!tenant_find(self, name))
        return fail(why, KIND_NOT_FOUND, "there is no tenant named %s", name);
    SET_CHARS(who->tenant, name);
    SET_CHARS(who->user, OWNER_USER);
    who->owner = true;
    who->admin = true;
    who->spans_tenants = !named_tenant;
    return true;
}

static bool has_expired(const accounts *self, const api_key *known)
{
    return known->expires > 0 && known->expires <= self->env->now;
}

/* For the `key_hash` that *who has. */
static bool identify(const accounts *self, const char *named_tenant, identity *who, failure *why)
{
    if (self->env->config.owner_key && digest_matches(&self->owner_key_hash, who->key_hash.hex))
        return identify_owner(self, named_tenant, who, why);
    api_key *known = record_find(self->keys, who->key_hash.hex);
    if (!known)
        return fail(why, KIND_UNAUTHORIZED, "the API key is missing, unknown or revoked");
    SET_CHARS(who->tenant, known->tenant);
    SET_CHARS(who->user, known->user);
    if (known->is_sign_in && !self->env->config.takes_sign_ins)
        return fail(why, KIND_UNAUTHORIZED, "signing in through a provider has been turned off");
    if (has_expired(self, known))
        return fail(why, KIND_UNAUTHORIZED, "the %s expired at %s",
                    known->is_sign_in ? "sign-in" : "API key", clock_format(known->expires).text);
    if (named_tenant && !text_equal(named_tenant, known->tenant))
        return fail(why, KIND_UNAUTHORIZED, "only the owner may act in another tenant");
    if (llabs(self->env->now - known->last_used) >= USE_NOTED_EVERY) {
        record_touch(known);
        known->last_used = self->env->now;
    }
    who->is_signed_in = known->is_sign_in;
    who->admin = known->admin;
    who->groups = json_incref(known->groups);
    who->attributes = json_incref(known->attributes);
    return true;
}

bool accounts_identify(const accounts *self, const char *key, const char *named_tenant,
                       identity *who, failure *why)
{
    *who = (identity){.key_hash = hash_of_key(key)};
    return identify(self, named_tenant, who, why);
}

/* Whether or not their sign-in has ended. */
static bool recall_person(const accounts *self, const identity *stored, identity *who, failure *why)
{
    const person *known =
        record_find(self->people, short_join(stored->tenant, ':', stored->user).text);
    if (!known || known->is_withdrawn || !self->env->config.takes_sign_ins)
        return fail(why, KIND_UNAUTHORIZED, "%s may no longer sign in", stored->user);
    if (self->env->now - known->last_sign_in > self->env->config.absence)
        return fail(why, KIND_UNAUTHORIZED, "%s has not signed in since %.10s (ASKQ_OIDC_ABSENCE)",
                    stored->user, clock_format(known->last_sign_in).text);
    SET_CHARS(who->tenant, stored->tenant);
    SET_CHARS(who->user, stored->user);
    who->is_signed_in = true;
    who->admin = known->admin;
    who->groups = json_incref(known->groups);
    who->attributes = json_incref(known->attributes);
    return true;
}

bool accounts_recall(const accounts *self, const identity *stored, identity *who, failure *why)
{
    *who = (identity){.key_hash = stored->key_hash};
    bool is_known = stored->is_signed_in ? recall_person(self, stored, who, why)
                                         : identify(self, stored->tenant, who, why);
    /* Only an admin chose the attributes. */
    if (is_known &&
        (!stored->is_narrowed ||
         identity_narrow(who, stored->groups, who->admin ? stored->attributes : NULL, why)))
        return true;
    identity_release(who);
    return false;
}

bool accounts_is_gateway(const accounts *self, const char *key)
{
    return self->env->config.gateway_key &&
           digest_matches(&self->gateway_key_hash, hash_of_key(key).hex);
}

bool accounts_key_stands(const accounts *self, const identity *who)
{
    const api_key *known = record_find(self->keys, who->key_hash.hex);
    return who->owner || (known && !has_expired(self, known) &&
                          (!known->is_sign_in || self->env->config.takes_sign_ins));
}
