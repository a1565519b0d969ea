/* Who may send which call. */
#include "broker/accounts/spending.h"
#include "broker/core/state.h"
#include "broker/runs/reviews.h"
#include "broker/runs/sharing.h"
#include "broker/sources/grants.h"
#include "common/text.h"

typedef enum {
    ANY_KEY,
    ADMIN,
    OWNER,
    GATEWAY, /* or the owner */
    PLANNER,
    PLANNER_OR_EXECUTOR,
    COURIER,
} audience;

typedef struct {
    const char *type;
    audience allowed;
    /* One of these is set. */
    accounts_handler *accounts;
    permits_handler *permits;
    sources_handler *sources;
    cache_handler *cache;
    runs_handler *runs;
    deliveries_handler *deliveries;
    shelf_handler *shelf;
    schedules_handler *schedules;
    broker_handler *broker;
} route;

static const route routes[] = {
    {"submit", ANY_KEY, .broker = on_any_submit},
    {"wait", ANY_KEY, .runs = on_wait},
    {"get", ANY_KEY, .runs = on_get},
    {"rows", ANY_KEY, .runs = on_rows},
    {"rows.put", PLANNER_OR_EXECUTOR, .runs = on_rows_put},
    {"permit", PLANNER, .permits = on_permit},
    {"cache.get", PLANNER, .cache = on_cache_get},
    {"cache.put", PLANNER, .cache = on_cache_put},
    {"backoff", PLANNER, .permits = on_backoff},
    {"document", PLANNER_OR_EXECUTOR, .sources = on_document},
    {"runs", ANY_KEY, .runs = on_runs},
    {"cancel", ANY_KEY, .runs = on_cancel},
    {"delete", ANY_KEY, .runs = on_delete},
    {"artifact", ANY_KEY, .runs = on_artifact},
    {"dead.list", ANY_KEY, .runs = on_dead_list},
    {"dead.retry", ADMIN, .runs = on_dead_retry},
    {"share.add", ANY_KEY, .runs = on_share_add},
    {"share.list", ANY_KEY, .runs = on_share_list},
    {"share.get", ANY_KEY, .runs = on_share_get},
    {"share.run", ANY_KEY, .runs = on_share_run},
    {"share.remove", ANY_KEY, .runs = on_share_remove},
    {"pin.add", ANY_KEY, .runs = on_pin_add},
    {"pin.list", ANY_KEY, .runs = on_pin_list},
    {"pin.remove", ANY_KEY, .runs = on_pin_remove},
    {"review.add", ANY_KEY, .runs = on_review_add},
    {"review.list", ANY_KEY, .runs = on_review_list},
    {"review.get", ANY_KEY, .runs = on_review_get},
    {"review.correct", ADMIN, .runs = on_review_correct},
    {"review.remove", ANY_KEY, .runs = on_review_remove},
    {"source.add", ADMIN, .sources = on_source_add},
    {"source.set", ADMIN, .sources = on_source_set},
    {"source.refresh", ADMIN, .sources = on_source_refresh},
    {"source.pause", ADMIN, .sources = on_source_pause},
    {"source.resume", ADMIN, .sources = on_source_resume},
    {"source.remove", ADMIN, .broker = on_source_remove},
    {"source.list", ANY_KEY, .sources = on_source_list},
    {"source.show", ANY_KEY, .sources = on_source_show},
    {"notes.get", ANY_KEY, .sources = on_notes_get},
    {"notes.put", ADMIN, .sources = on_notes_put},
    {"notes.check", ANY_KEY, .sources = on_notes_check},
    {"context", ANY_KEY, .sources = on_context},
    {"describe", ADMIN, .sources = on_describe},
    {"grant.add", ADMIN, .sources = on_grant_add},
    {"grant.list", ADMIN, .sources = on_grant_list},
    {"grant.remove", ADMIN, .sources = on_grant_remove},
    {"grant.open", ADMIN, .sources = on_grant_open},
    {"saved.add", ANY_KEY, .shelf = on_saved_add},
    {"saved.list", ANY_KEY, .shelf = on_saved_list},
    {"saved.show", ANY_KEY, .shelf = on_saved_show},
    {"saved.set", ANY_KEY, .shelf = on_saved_set},
    {"saved.remove", ANY_KEY, .shelf = on_saved_remove},
    {"schedule.add", ANY_KEY, .schedules = on_schedule_add},
    {"schedule.list", ANY_KEY, .schedules = on_schedule_list},
    {"schedule.pause", ANY_KEY, .schedules = on_schedule_pause},
    {"schedule.resume", ANY_KEY, .schedules = on_schedule_resume},
    {"schedule.run", ANY_KEY, .schedules = on_schedule_run},
    {"schedule.remove", ANY_KEY, .schedules = on_schedule_remove},
    {"delivery.list", ANY_KEY, .deliveries = on_delivery_list},
    {"delivery.retry", ANY_KEY, .deliveries = on_delivery_retry},
    {"delivery.read", COURIER, .runs = on_redeem},
    {"delivery.draw", COURIER, .deliveries = on_delivery_draw},
    {"webhook.secret", ANY_KEY, .deliveries = on_webhook_secret},
    {"whoami", ANY_KEY, .accounts = on_whoami},
    {"usage", ANY_KEY, .broker = on_usage},
    {"key.create", ADMIN, .accounts = on_key_create},
    {"key.list", ADMIN, .accounts = on_key_list},
    {"key.revoke", ADMIN, .accounts = on_key_revoke},
    {"signin", GATEWAY, .accounts = on_sign_in},
    {"signout", ANY_KEY, .accounts = on_sign_out},
    {"person.list", ADMIN, .accounts = on_person_list},
    {"person.remove", ADMIN, .broker = on_person_leave},
    {"audit", ADMIN, .broker = on_audit},
    {"cost", ANY_KEY, .accounts = on_cost},
    {"cap.set", ADMIN, .accounts = on_cap_set},
    {"cap.list", ADMIN, .accounts = on_cap_list},
    {"cap.remove", ADMIN, .accounts = on_cap_remove},
    {"price.set", OWNER, .accounts = on_price_set},
    {"price.list", ADMIN, .accounts = on_price_list},
    {"price.remove", OWNER, .accounts = on_price_remove},
    {"tenant.create", OWNER, .accounts = on_tenant_create},
    {"tenant.set", OWNER, .accounts = on_tenant_set},
    {"tenant.list", OWNER, .accounts = on_tenant_list},
    {"tenant.remove", OWNER, .broker = on_tenant_remove},
    {"quota.set", OWNER, .accounts = on_quota_set},
    {"quota.list", OWNER, .accounts = on_quota_list},
    {"report.put", ADMIN, .accounts = on_report_put},
    {"report.get", ADMIN, .accounts = on_report_get},
    {"status", ANY_KEY, .broker = on_status},
    {"probe", OWNER, .sources = on_probe},
    {"store.probe", OWNER, .runs = on_store_probe},
    {"health", GATEWAY, .broker = on_health},
    {"metrics", GATEWAY, .broker = on_metrics},
    {"redeem", GATEWAY, .runs = on_redeem},
};

static const route *find_route(const call *asked)
{
    const char *type = message_type(asked->body);
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (text_equal(routes[i].type, type))
            return &routes[i];
    return NULL;
}

static bool is_for_workers(audience allowed)
{
    return allowed == PLANNER || allowed == PLANNER_OR_EXECUTOR || allowed == COURIER;
}

bool is_workers_call(const call *asked)
{
    const route *found = find_route(asked);
    return found && is_for_workers(found->allowed);
}

static bool authorize_worker(const broker *self, const call *asked, audience allowed, failure *why)
{
    const worker *caller = dispatcher_worker_at(self->workers, &asked->from);
    if (caller && (caller->role == (allowed == COURIER ? ROLE_COURIER : ROLE_PLANNER) ||
                   (caller->role == ROLE_EXECUTOR && allowed == PLANNER_OR_EXECUTOR)))
        return true;
    return fail(why, KIND_UNAUTHORIZED, "this peer's role may not send %s",
                message_type(asked->body));
}

/* A field that is misread would leave the caller with more rights than were asked for. */
static bool act_as(identity *who, json_t *wanted, failure *why)
{
    bool is_sound = json_is_object(wanted);
    const char *name;
    json_t *value;
    json_object_foreach (wanted, name, value)
        is_sound &= text_equal(name, "groups") || text_equal(name, "attributes");
    if (!is_sound)
        return fail(why, KIND_INVALID_REQUEST,
                    "\"as\" must be an object with `groups` and, for an admin, `attributes`");
    return identity_narrow(who, field(wanted, "groups"), field(wanted, "attributes"), why);
}

static bool authorize(const broker *self, call *asked, audience allowed, failure *why)
{
    if (is_for_workers(allowed))
        return authorize_worker(self, asked, allowed, why);
    const char *key = call_text(asked, "key");
    if (allowed == GATEWAY && accounts_is_gateway(self->accounts, key))
        return true;
    if (call_field(asked, "tenant") && !call_text(asked, "tenant"))
        return fail(why, KIND_INVALID_REQUEST, "\"tenant\" must be a tenant's name");
    identity *who = &asked->who;
    identity_release(who); /* the call may have been here before */
    if (!accounts_identify(self->accounts, key, call_text(asked, "tenant"), who, why) ||
        (call_field(asked, "as") && !act_as(who, call_field(asked, "as"), why)))
        return false;
    if (allowed == ANY_KEY || (who->admin && (allowed == ADMIN || who->owner)))
        return true;
    return fail(why, KIND_UNAUTHORIZED, "%s needs %s key: %s lacks the right %s%s",
                message_type(asked->body), allowed == ADMIN ? "an admin's" : "the owner's",
                who->user, allowed == ADMIN ? "admin" : "owner",
                who->is_narrowed ? " while acting as a group" : "");
}

static void handle(broker *self, const route *found, call *asked)
{
    if (found->runs)
        found->runs(self->runs, asked);
    else if (found->permits)
        found->permits(self->permits, asked);
    else if (found->cache)
        found->cache(self->cache, asked);
    else if (found->sources)
        found->sources(self->sources, asked);
    else if (found->deliveries)
        found->deliveries(self->deliveries, asked);
    else if (found->shelf)
        found->shelf(self->shelf, asked);
    else if (found->schedules)
        found->schedules(self->schedules, asked);
    else if (found->accounts)
        found->accounts(self->accounts, asked);
    else
        found->broker(self, asked);
}

void route_call(void *router, call *asked)
{
    const route *found = find_route(asked);
    failure why;
    if (!found)
        refuse(asked, KIND_INVALID_REQUEST, "this broker knows no request of type %.64s",
               message_type(asked->body));
    else if (!authorize(router, asked, found->allowed, &why))
        refuse_with(asked, &why);
    else
        handle(router, found, asked);
}

void route_answered(void *router, const call *asked, const message *answer)
{
    const route *found = find_route(asked);
    if (found && !is_for_workers(found->allowed))
        audit_call(router, asked, answer, found->allowed != OWNER || !asked->who.owner);
}
