/* Who may send which request. */
#include "broker/core/handlers.h"
#include "broker/core/tasks.h"

typedef enum {
    ANY_KEY,
    ADMIN,
    OWNER,
    GATEWAY, /* or the owner */
    PLANNER,
    PLANNER_OR_EXECUTOR,
} audience;

typedef struct {
    const char *type;
    audience allowed;
    request_handler *handler;
} route;

static const route routes[] = {
    {"submit", ANY_KEY, on_submit},
    {"wait", ANY_KEY, on_wait},
    {"get", ANY_KEY, on_get},
    {"permit", PLANNER, on_permit},
    {"cache.get", PLANNER, on_cache_get},
    {"cache.put", PLANNER, on_cache_put},
    {"backoff", PLANNER, on_backoff},
    {"document", PLANNER_OR_EXECUTOR, on_document},
    {"runs", ANY_KEY, on_runs},
    {"cancel", ANY_KEY, on_cancel},
    {"delete", ANY_KEY, on_delete},
    {"artifact", ANY_KEY, on_artifact},
    {"dead.list", ANY_KEY, on_dead_list},
    {"dead.retry", ADMIN, on_dead_retry},
    {"source.add", ADMIN, on_source_add},
    {"source.set", ADMIN, on_source_set},
    {"source.refresh", ADMIN, on_source_refresh},
    {"source.remove", ADMIN, on_source_remove},
    {"source.list", ANY_KEY, on_source_list},
    {"source.show", ANY_KEY, on_source_show},
    {"notes.get", ANY_KEY, on_notes_get},
    {"notes.put", ADMIN, on_notes_put},
    {"context", ANY_KEY, on_context},
    {"describe", ADMIN, on_describe},
    {"whoami", ANY_KEY, on_whoami},
    {"usage", ANY_KEY, on_usage},
    {"key.create", ADMIN, on_key_create},
    {"key.list", ADMIN, on_key_list},
    {"key.revoke", ADMIN, on_key_revoke},
    {"tenant.create", OWNER, on_tenant_create},
    {"tenant.set", OWNER, on_tenant_set},
    {"tenant.list", OWNER, on_tenant_list},
    {"tenant.remove", OWNER, on_tenant_remove},
    {"quota.set", OWNER, on_quota_set},
    {"quota.list", OWNER, on_quota_list},
    {"report.put", ADMIN, on_report_put},
    {"report.get", ADMIN, on_report_get},
    {"status", ANY_KEY, on_status},
    {"probe", OWNER, on_probe},
    {"health", GATEWAY, on_health},
    {"metrics", GATEWAY, on_metrics},
    {"redeem", GATEWAY, on_redeem},
};

static const route *find_route(const request *asked)
{
    const char *type = message_type(asked->body);
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (text_equal(routes[i].type, type))
            return &routes[i];
    }
    return NULL;
}

bool request_is_workers(const request *asked)
{
    const route *found = find_route(asked);
    return found && (found->allowed == PLANNER || found->allowed == PLANNER_OR_EXECUTOR);
}

bool request_key_stands(broker *self, const request *asked)
{
    return asked->owner || record_find(self, "key:%s", asked->key_hash.hex);
}

static void set_identity(request *asked, const char *tenant, const char *user)
{
    snprintf(asked->tenant, sizeof asked->tenant, "%s", tenant);
    snprintf(asked->user, sizeof asked->user, "%s", user);
}

static bool identify_owner(broker *self, request *asked, failure *why)
{
    const char *tenant = field_text_or(asked->body->head, "tenant", DEFAULT_TENANT);
    if (!record_find(self, "tenant:%s", tenant))
        return fail(why, KIND_NOT_FOUND, "there is no tenant named %s", tenant);
    set_identity(asked, tenant, OWNER_USER);
    asked->owner = true;
    asked->admin = true;
    return true;
}

static bool identify_key(broker *self, request *asked, failure *why)
{
    const json_t *key = record_find(self, "key:%s", asked->key_hash.hex);
    if (!key)
        return fail(why, KIND_UNAUTHORIZED, "the API key is missing, unknown or revoked");
    set_identity(asked, field_text_or(key, "tenant", ""), field_text_or(key, "user", ""));
    asked->admin = field_flag(key, "admin");
    if (request_field(asked, "tenant") && !text_equal(request_text(asked, "tenant"), asked->tenant))
        return fail(why, KIND_UNAUTHORIZED, "only the owner may act in another tenant");
    return true;
}

static bool authorize_worker(broker *self, const request *asked, audience allowed, failure *why)
{
    const worker *caller = worker_at(self, &asked->from);
    if (caller && (caller->role == ROLE_PLANNER ||
                   (caller->role == ROLE_EXECUTOR && allowed == PLANNER_OR_EXECUTOR)))
        return true;
    return fail(why, KIND_UNAUTHORIZED, "this peer's role may not send %s",
                message_type(asked->body));
}

static bool authorize(broker *self, request *asked, audience allowed, failure *why)
{
    if (allowed == PLANNER || allowed == PLANNER_OR_EXECUTOR)
        return authorize_worker(self, asked, allowed, why);
    const char *key = field_text_or(asked->body->head, "key", "");
    asked->key_hash = digest_of(key, strlen(key));
    if (self->config.owner_key && digest_matches(&self->owner_key_hash, asked->key_hash.hex))
        return identify_owner(self, asked, why);
    if (allowed == GATEWAY && self->config.gateway_key &&
        digest_matches(&self->gateway_key_hash, asked->key_hash.hex))
        return true;
    if (!identify_key(self, asked, why))
        return false;
    if (allowed == ANY_KEY || (allowed == ADMIN && asked->admin))
        return true;
    return fail(why, KIND_UNAUTHORIZED, "%s needs %s key", message_type(asked->body),
                allowed == ADMIN ? "an admin's" : "the owner's");
}

void request_route(broker *self, request *asked)
{
    const route *found = find_route(asked);
    failure why;
    if (!found)
        refuse(self, asked, KIND_INVALID_REQUEST, "this broker knows no request of type %.64s",
               message_type(asked->body));
    else if (!authorize(self, asked, found->allowed, &why))
        refuse_with(self, asked, &why);
    else
        found->handler(self, asked);
}
