#include "gateway/api/routes.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/api/assets.h"
#include "gateway/api/audit.h"
#include "gateway/api/downloads.h"
#include "gateway/api/grants.h"
#include "gateway/api/notes.h"
#include "gateway/api/probes.h"
#include "gateway/api/relay.h"
#include "gateway/api/runs.h"
#include "gateway/api/saved.h"
#include "gateway/api/shares.h"
#include "gateway/api/uploads.h"
#include "gateway/mcp/over_http.h"
#include "gateway/signin/sign_in.h"
#include <string.h>

typedef struct {
    const char *method;
    const char *pattern; /* a {name} stands for a segment, a final {path} or {group} for several */
    exchange_handler *handler;
    relay relay; /* when there is no handler */
    bool keyless;
} route;

/* clang-format off */
static const route routes[] = {
    {"POST",   "/ask",                        .handler = runs_ask},
    {"POST",   "/runs",                       .handler = runs_submit},
    {"GET",    "/runs",                       .handler = runs_list},
    {"DELETE", "/runs",                       .handler = runs_delete_matching},
    {"GET",    "/runs/{id}",                  .handler = runs_get},
    {"DELETE", "/runs/{id}",                  .handler = runs_delete},
    {"GET",    "/runs/{id}/events",           .handler = runs_follow},
    {"POST",   "/runs/{id}/cancel",           .handler = runs_cancel},

    {"GET",    "/shares",                     .relay = {"share.list", shares_send_list, {0}}},
    {"POST",   "/shares",                     .relay = {"share.add", shares_send_new,
                                                        {"run", "conversation"}}},
    {"GET",    "/shares/{name}",              .relay = {"share.get", shares_send_one, {0}}},
    {"DELETE", "/shares/{name}",              .relay = {"share.remove", relay_nothing, {0}}},
    {"POST",   "/shares/{name}/run",          .handler = runs_repeat_shared},
    {"GET",    "/pins",                       .relay = {"pin.list", relay_fields, {0}}},
    {"POST",   "/runs/{id}/pin",              .relay = {"pin.add", relay_fields, {0}}},
    {"DELETE", "/runs/{id}/pin",              .relay = {"pin.remove", relay_nothing, {0}}},

    {"GET",    "/databases",                  .relay = {"source.list", relay_databases, {0}}},
    {"POST",   "/databases",                  .relay = {"source.add", relay_created,
                                                        {"name", "target", "password", "options"}}},
    {"GET",    "/databases/{name}",           .relay = {"source.show", relay_schema, {0}}},
    {"PATCH",  "/databases/{name}",           .relay = {"source.set", relay_changed,
                                                        {"password", "options"}}},
    {"DELETE", "/databases/{name}",           .relay = {"source.remove", uploads_delete_unused, {0}}},
    {"PUT",    "/databases/{name}/files/{file}", .handler = uploads_put_file},
    {"GET",    "/uploads",                    .handler = uploads_tell_limit},
    {"POST",   "/databases/{name}/refresh",   .relay = {"source.refresh", relay_changed, {0}}},
    {"POST",   "/databases/{name}/pause",     .relay = {"source.pause", relay_changed, {0}}},
    {"POST",   "/databases/{name}/resume",    .relay = {"source.resume", relay_changed, {0}}},
    {"GET",    "/databases/{name}/questions", .handler = notes_list_questions},
    {"POST",   "/databases/{name}/examples",  .handler = notes_save_example},

    {"GET",    "/databases/{name}/notes",               .handler = notes_list_all},
    {"GET",    "/databases/{name}/notes/{kind}",        .handler = notes_list_kind},
    {"POST",   "/databases/{name}/notes/{kind}",        .handler = notes_add_one},
    {"POST",   "/databases/{name}/notes/{kind}/import", .handler = notes_add_file},
    {"PUT",    "/databases/{name}/notes/{kind}/{id}",   .handler = notes_replace_one},
    {"DELETE", "/databases/{name}/notes/{kind}/{id}",   .handler = notes_remove_one},
    {"GET",    "/databases/{name}/misfits",             .handler = notes_list_misfits},
    {"GET",    "/databases/{name}/export",              .handler = notes_send_export},
    {"POST",   "/databases/{name}/import",              .handler = notes_take_import},
    {"POST",   "/databases/{name}/context",   .relay = {"context", relay_fields,
                                                        {"question", "evidence", "options"}}},

    {"GET",    "/reviews",                    .relay = {"review.list", relay_document, {0}}},
    {"POST",   "/reviews",                    .relay = {"review.add", relay_new_key,
                                                        {"run", "comment"}}},
    {"GET",    "/reviews/{name}",             .relay = {"review.get", relay_fields, {0}}},
    {"DELETE", "/reviews/{name}",             .relay = {"review.remove", relay_nothing, {0}}},
    {"POST",   "/reviews/{name}/correct",     .handler = notes_correct_review},
    {"GET",    "/saved",                      .handler = saved_list},
    {"POST",   "/saved",                      .relay = {"saved.add", relay_created,
                                                        {"name", "description", "db", "sql", "plan",
                                                         "from_run", "params", "shared", "replace",
                                                         "row_cap", "timeout"}}},
    {"GET",    "/saved/{name}",               .relay = {"saved.show", relay_changed, {0}}},
    {"PATCH",  "/saved/{name}",               .relay = {"saved.set", relay_changed, {"shared"}}},
    {"DELETE", "/saved/{name}",               .relay = {"saved.remove", relay_nothing, {0}}},
    {"POST",   "/saved/{name}/run",           .handler = runs_ask_saved},
    {"GET",    "/schedules",                  .handler = schedules_list},
    {"POST",   "/schedules",                  .relay = {"schedule.add", relay_created,
                                                        {"saved", "cron", "timezone", "params",
                                                         "emails", "webhooks", "when",
                                                         "idempotency_key"}}},
    {"DELETE", "/schedules/{id}",             .relay = {"schedule.remove", relay_nothing, {0}}},
    {"POST",   "/schedules/{id}/pause",       .relay = {"schedule.pause", relay_changed, {0}}},
    {"POST",   "/schedules/{id}/resume",      .relay = {"schedule.resume", relay_changed, {0}}},
    {"POST",   "/schedules/{id}/run",         .relay = {"schedule.run", relay_accepted, {0}}},
    {"GET",    "/deliveries",                 .handler = deliveries_list},
    {"POST",   "/deliveries/{id}/retry",      .relay = {"delivery.retry", relay_changed, {0}}},
    {"GET",    "/webhook/secret",             .relay = {"webhook.secret", relay_fields, {0}}},
    {"POST",   "/webhook/secret",             .handler = webhook_renew_secret},

    {"GET",    "/keys",                       .relay = {"key.list", relay_fields, {0}}},
    {"POST",   "/keys",                       .relay = {"key.create", relay_new_key,
                                                        {"name", "tenant", "user", "admin",
                                                         "groups", "attributes", "expires"}}},
    {"DELETE", "/keys/{name}",                .relay = {"key.revoke", relay_nothing, {0}}},
    {"GET",    "/grants",                     .relay = {"grant.list", relay_fields, {0}}},
    {"GET",    "/databases/{name}/grants",    .relay = {"grant.list", relay_fields, {0}}},
    {"POST",   "/databases/{name}/grants",    .handler = grants_add},
    {"DELETE", "/databases/{name}/grants/{group}", .handler = grants_remove},
    {"POST",   "/databases/{name}/open",      .relay = {"grant.open", relay_fields, {0}}},
    {"GET",    "/tenants",                    .relay = {"tenant.list", relay_fields, {0}}},
    {"POST",   "/tenants",                    .relay = {"tenant.create", relay_created,
                                                        {"name", "plan", "limits", "folders"}}},
    {"PATCH",  "/tenants/{name}",             .relay = {"tenant.set", relay_changed,
                                                        {"plan", "limits", "folders"}}},
    {"DELETE", "/tenants/{name}",             .relay = {"tenant.remove", uploads_delete_unused, {0}}},
    {"GET",    "/me",                         .relay = {"whoami", relay_fields, {0}}},
    {"GET",    "/usage",                      .relay = {"usage", relay_fields, {0}}},
    {"GET",    "/audit",                      .handler = audit_search},
    {"GET",    "/cost",                       .handler = audit_spending},
    {"GET",    "/caps",                       .relay = {"cap.list", relay_fields, {0}}},
    {"PUT",    "/caps/{name}",                .relay = {"cap.set", relay_fields,
                                                        {"tokens", "cost"}}},
    {"DELETE", "/caps/{name}",                .relay = {"cap.remove", relay_nothing, {0}}},
    {"GET",    "/prices",                     .relay = {"price.list", relay_fields, {0}}},
    {"PUT",    "/prices/{path}",              .relay = {"price.set", relay_fields,
                                                        {"input", "output"}}},
    {"DELETE", "/prices/{path}",              .relay = {"price.remove", relay_nothing, {0}}},
    {"GET",    "/people",                     .relay = {"person.list", relay_fields, {0}}},
    {"DELETE", "/people/{name}",              .relay = {"person.remove", relay_nothing, {0}}},
    {"POST",   "/auth/logout",                .handler = sign_in_end},
    {"GET",    "/status",                     .relay = {"status", relay_fields, {0}}},
    {"GET",    "/eval/latest",                .relay = {"report.get", relay_document, {0}}},
    {"POST",   "/mcp",                        .handler = mcp_serve_http},
    {"GET",    "/mcp/sse",                    .handler = mcp_serve_stream},
    {"POST",   "/mcp/messages",               .handler = mcp_serve_stream_post},

    {"GET",    "/artifacts/{token}",          .handler = downloads_artifact, .keyless = true},
    {"GET",    "/exports/csv/{token}",        .handler = downloads_csv,      .keyless = true},
    {"GET",    "/exports/json/{token}",       .handler = downloads_json,     .keyless = true},
    {"GET",    "/exports/xlsx/{token}",       .handler = downloads_xlsx,     .keyless = true},
    {"GET",    "/auth",                       .handler = sign_in_describe,   .keyless = true},
    {"GET",    "/auth/login",                 .handler = sign_in_begin,      .keyless = true},
    {"GET",    "/auth/callback",              .handler = sign_in_finish,     .keyless = true},
    {"GET",    "/healthz",                    .handler = probes_alive,       .keyless = true},
    {"GET",    "/readyz",                     .handler = probes_ready,       .keyless = true},
    {"GET",    "/metrics",                    .handler = probes_metrics,     .keyless = true},
    {"GET",    "/openapi.json",               .handler = assets_serve,       .keyless = true},
    {"GET",    "/",                           .handler = assets_serve,       .keyless = true},
    {"GET",    "/web/{path}",                 .handler = assets_serve,       .keyless = true},
};
/* clang-format on */

typedef struct {
    const char *text;
    size_t size;
} span;

/* The first open segment is the argument. */
static bool path_matches(const char *pattern, const char *path, span *argument)
{
    const char *open = strchr(pattern, '{');
    if (!open)
        return text_equal(pattern, path);
    size_t before = (size_t)(open - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    argument->text = path + before;
    bool takes_rest = text_equal(open, "{path}") || text_equal(open, "{group}");
    argument->size = strcspn(argument->text, takes_rest ? "" : "/");
    span later;
    return argument->size > 0 &&
           path_matches(strchr(open, '}') + 1, argument->text + argument->size, &later);
}

static void follow(const route *found, exchange *http, span argument)
{
    if (argument.text)
        exchange_set_argument(http, argument.text, argument.size);
    failure why;
    if (!found->keyless && !*exchange_key(http)) {
        fail(&why, KIND_UNAUTHORIZED, "send an API key in X-API-Key or Authorization: Bearer");
        exchange_fail(http, &why);
    } else if (!found->keyless && !exchange_read_acting(http, &why)) {
        exchange_fail(http, &why);
    } else if (found->handler) {
        found->handler(http);
    } else {
        relay_start(&found->relay, http);
    }
}

static void refuse(exchange *http, const buffer *allowed)
{
    if (allowed->size == 0) {
        exchange_respond(http, response_error(MHD_HTTP_NOT_FOUND, KIND_NOT_FOUND,
                                              "no such route; /openapi.json lists them"));
        return;
    }
    response outgoing = response_error(MHD_HTTP_METHOD_NOT_ALLOWED, KIND_INVALID_REQUEST,
                                       "this route takes %s", buffer_text(allowed));
    response_set_header(outgoing, "Allow", buffer_text(allowed));
    exchange_respond(http, outgoing);
}

void routes_dispatch(exchange *http)
{
    const char *method = text_equal(exchange_method(http), "HEAD") ? "GET" : exchange_method(http);
    AUTO_BUFFER buffer allowed = {0};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        span argument = {0};
        if (!path_matches(routes[i].pattern, exchange_path(http), &argument))
            continue;
        if (text_equal(routes[i].method, method)) {
            follow(&routes[i], http, argument);
            return;
        }
        buffer_printf(&allowed, "%s%s", allowed.size > 0 ? ", " : "", routes[i].method);
    }
    refuse(http, &allowed);
}

bool routes_is_upload(const exchange *http)
{
    span name;
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (routes[i].handler == uploads_put_file)
            return text_equal(routes[i].method, exchange_method(http)) &&
                   path_matches(routes[i].pattern, exchange_path(http), &name);
    return false;
}
