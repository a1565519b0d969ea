/* Azure Data Explorer, over its REST API. */
#include "common/clock.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/kql.h"
#include "executor/source/kusto_reply.h"
#include "executor/source/kusto_schema.h"
#include "executor/source/rest.h"
#include "executor/source/rest_sample.h"
#include <stdlib.h>
#include <string.h>

enum { TOKEN_MARGIN_S = 60, SERVER_TIMEOUT_MAX_S = 3600, CANCEL_TIMEOUT_MS = STOP_GRACE_MS - 200 };

static const rest_syntax syntax = {
    .usage = "kusto://[CLIENT_ID[:SECRET]@]CLUSTER/DATABASE[?tenant=TENANT], which also takes "
             "authority=URL, ca=FILE and tls=off",
    .parameters = (const char *const[]){"tenant", "authority", NULL},
};

/* The server's own bar on what a stored function could hide from the guard. */
static const char *const locks[] = {
    "request_readonly",
    "request_callout_disabled",
    "request_external_data_disabled",
    "request_external_table_disabled",
    "request_remote_entities_disabled",
    "request_sandboxed_execution_disabled",
    "request_impersonation_disabled",
};

static const cause_phrase causes[] = {
    {"Failed to resolve table expression named '", CAUSE_UNKNOWN_TABLE, "'"},
    {"Failed to resolve table or column expression named '", CAUSE_UNKNOWN_TABLE, "'"},
    {"Failed to resolve scalar expression named '", CAUSE_UNKNOWN_COLUMN, "'"},
    {"Failed to resolve column or scalar expression named '", CAUSE_UNKNOWN_COLUMN, "'"},
    {"Failed to resolve", CAUSE_UNKNOWN_COLUMN, NULL},
    {"Unknown function: '", CAUSE_UNKNOWN_FUNCTION, "'"},
    {"Syntax error", CAUSE_SYNTAX, NULL},
    {"Cannot compare values of types", CAUSE_TYPE_MISMATCH, NULL},
    {0},
};

typedef struct {
    source_config config;
    rest_target target;
    rest_client *client;
    char *authorization; /* the whole header; NULL for none */
    int64_t token_expires_ms;
} kusto;

typedef struct {
    const char *path;
    const char *text;
    json_t *options; /* may be NULL */
    const char *id;
    bool read_only;
} kusto_request;

static bool parse_target(const char *given, char **target, char **password, failure *why)
{
    return rest_target_split(&syntax, given, target, password, why);
}

static bool confine(const char *target, const text_list *folders, failure *why)
{
    return rest_target_confine(&syntax, target, folders, why);
}

static void close_session(void *session)
{
    kusto *self = session;
    rest_client_destroy(&self->client);
    rest_target_release(&self->target);
    free(self->authorization);
    free(self);
}

static bool check_target(const kusto *self, failure *why)
{
    bool has_tenant = field_text(self->target.parameters, "tenant") != NULL;
    if (!*self->target.path)
        return fail(why, KIND_INVALID_REQUEST, "the target names no database. Write %s",
                    syntax.usage);
    if ((has_tenant || self->target.user) &&
        !(has_tenant && self->target.user && self->config.password)) {
        fail(why, KIND_INVALID_REQUEST,
             "signing in needs a client id, its secret as the password, and a tenant. Write %s",
             syntax.usage);
        return failure_explain(why, CAUSE_AUTHENTICATION, NULL);
    }
    return true;
}

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    (void)call;
    kusto *self = NEW(kusto);
    self->config = *config;
    if (rest_target_parse(&syntax, config->target, &self->target, why) && check_target(self, why))
        self->client = rest_client_new(config, &self->target, why);
    if (!self->client) {
        close_session(self);
        return NULL;
    }
    if (!self->target.user && config->password)
        self->authorization = text_format("Authorization: Bearer %s", config->password);
    return self;
}

static bool sign_in(kusto *self, source_call *call, failure *why)
{
    const json_t *parameters = self->target.parameters;
    AUTO_BUFFER buffer url = {0};
    buffer_printf(&url, "%s/",
                  field_text_or(parameters, "authority", "https://login.microsoftonline.com"));
    rest_append_escaped(&url, field_text(parameters, "tenant"));
    buffer_append_text(&url, "/oauth2/token");
    AUTO_BUFFER buffer form = {0};
    buffer_append_text(&form, "grant_type=client_credentials&client_id=");
    rest_append_escaped(&form, self->target.user);
    buffer_append_text(&form, "&client_secret=");
    rest_append_escaped(&form, self->config.password);
    buffer_append_text(&form, "&resource=");
    rest_append_escaped(&form, self->target.origin);

    rest_request request = {.url = url.data, .body = form.data, .is_form = true};
    AUTO_REPLY rest_reply reply = {0};
    if (!rest_exchange(self->client, call, &request, &reply, why))
        return false;
    const char *token = field_text(reply.body, "access_token");
    if (reply.status != 200 || !token || strpbrk(token, "\r\n"))
        return rest_fail(self->client, &reply, "Kusto's sign-in service",
                         field_text(reply.body, "error_description"), why);
    const char *lifetime = field_text_or(reply.body, "expires_in", "0");
    int64_t lifetime_s = field_integer(reply.body, "expires_in", strtoll(lifetime, NULL, 10));
    /* No token lasts longer, and a wild figure must not overflow. */
    if (lifetime_s < 0 || lifetime_s > 86400)
        lifetime_s = 86400;
    self->token_expires_ms = clock_monotonic_ms() + (lifetime_s - TOKEN_MARGIN_S) * 1000;
    free(self->authorization);
    self->authorization = text_format("Authorization: Bearer %s", token);
    return true;
}

static bool send_request(kusto *self, source_call *call, const kusto_request *request,
                         rest_reply *reply, failure *why)
{
    json_auto_t *body = json_pack("{s:{s:O*}}", "properties", "Options", request->options);
    field_set_text(body, "db", self->target.path);
    field_set_text(body, "csl", request->text);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, body);
    AUTO_FREE char *url = text_format("%s%s", self->target.origin, request->path);
    AUTO_FREE char *id = text_format("x-ms-client-request-id: %s", request->id);
    rest_request exchange = {
        .url = url,
        .body = text.data,
        .headers = {id, "x-ms-app: askq",
                    /* libcurl sends no header that has no value. */
                    request->read_only ? "x-ms-readonly: true" : "x-ms-readonly:",
                    self->authorization},
    };
    return rest_exchange(self->client, call, &exchange, reply, why);
}

/* Signs in when that is due, or when the cluster no longer takes the token. True for status 200. */
static bool post(kusto *self, source_call *call, const kusto_request *request, rest_reply *reply,
                 failure *why)
{
    bool signs_in = self->target.user != NULL;
    bool due = signs_in && (!self->authorization || clock_monotonic_ms() >= self->token_expires_ms);
    if ((due && !sign_in(self, call, why)) || !send_request(self, call, request, reply, why))
        return false;
    if (reply->status == 401 && signs_in && !due) {
        rest_reply_release(reply);
        if (!sign_in(self, call, why) || !send_request(self, call, request, reply, why))
            return false;
    }
    return reply->status == 200 ||
           rest_fail(self->client, reply, "Kusto", kusto_error_text(reply->body), why);
}

static char *new_request_id(const source_call *call)
{
    return text_format("askq.%s;%.16s", call->run ? call->run : "schema", digest_random().hex);
}

/* If this fails, the query's servertimeout still ends it. */
static void cancel_on_server(kusto *self, const char *query_id)
{
    source_call call = {.cancel_fd = -1, .deadline_ms = clock_monotonic_ms() + CANCEL_TIMEOUT_MS};
    AUTO_FREE char *command = text_format(".cancel query \"%s\"", query_id);
    AUTO_FREE char *id = text_format("%s.cancel", query_id);
    kusto_request request = {.path = "/v1/rest/mgmt", .text = command, .id = id};
    AUTO_REPLY rest_reply reply = {0};
    failure ignored;
    send_request(self, &call, &request, &reply, &ignored);
}

static json_t *query_options(const source_call *call, const char *query)
{
    json_t *options = json_object();
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        field_set_flag(options, locks[i], true);
    /* The guard has read the text as KQL, so the server must not take it for T-SQL. */
    field_set_text(options, "query_language", "csl");
    /* This lock also disables plugins, even those that the guard allows. */
    field_set_flag(options, "request_readonly_hardline", !strstr(query, "evaluate"));
    int seconds = call_remaining_ms(call) / 1000 + 1;
    AUTO_FREE char *timeout =
        text_format("%ds", seconds < SERVER_TIMEOUT_MAX_S ? seconds : SERVER_TIMEOUT_MAX_S);
    field_set_text(options, "servertimeout", timeout);
    /* One row more than is kept shows whether any were cut. */
    field_set_integer(options, "query_take_max_records", (int64_t)call->row_cap + 1);
    field_set_integer(options, "truncationmaxrecords", (int64_t)call->row_cap + 1);
    field_set_integer(options, "truncationmaxsize", (int64_t)call->byte_cap);
    field_set_flag(options, "results_progressive_enabled", false);
    return options;
}

static bytes *run_query(void *session, source_call *call, const char *query, failure *why)
{
    kusto *self = session;
    json_auto_t *options = query_options(call, query);
    AUTO_FREE char *id = new_request_id(call);
    kusto_request request = {"/v2/rest/query", query, options, id, true};
    AUTO_REPLY rest_reply reply = {0};
    if (post(self, call, &request, &reply, why))
        return kusto_read_frames(reply.body, call, why);
    if (reply.status == 0 && why->cause != CAUSE_UNREACHABLE)
        cancel_on_server(self, id);
    if (why->cause == CAUSE_NONE)
        cause_from_message(causes, query, why);
    call->schema_changed |= cause_is_missing_object(why);
    return NULL;
}

static bool read_schema(kusto *self, source_call *call, source_catalog *catalog, failure *why)
{
    AUTO_FREE char *command = kusto_schema_command(self->target.path);
    AUTO_FREE char *id = new_request_id(call);
    kusto_request request = {"/v1/rest/mgmt", command, NULL, id, true};
    AUTO_REPLY rest_reply reply = {0};
    return post(self, call, &request, &reply, why) && kusto_schema_read(reply.body, catalog, why);
}

static bool introspect(void *session, source_call *call, source_catalog *catalog, failure *why)
{
    kusto *self = session;
    rest_sampler sampler = {run_query, session, "", " | count"};
    return read_schema(self, call, catalog, why) &&
           rest_sample_tables(&sampler, &self->config, call, catalog, why);
}

static bool probe(void *session, source_call *call, json_t *checks, failure *why)
{
    AUTO_BYTES bytes *result = run_query(session, call, "print 1", why);
    if (result)
        probe_add(checks, "connection", "ok", "Kusto answers queries", NULL);
    return result != NULL;
}

const driver kql_driver = {
    .parse_target = parse_target,
    .confine = confine,
    .guard = kql_guard,
    .open = open_session,
    .close = close_session,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
