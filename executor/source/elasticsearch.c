/* Elasticsearch, through ES|QL. Closing the connection is what stops a query on the server. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/esql.h"
#include "executor/source/elasticsearch_schema.h"
#include "executor/source/json_rows.h"
#include "executor/source/rest.h"
#include "executor/source/rest_sample.h"
#include <stdlib.h>
#include <string.h>

#define COUNT_COMMAND "\n| STATS n = COUNT(*)"

static const rest_syntax syntax = {
    .usage = "elasticsearch://[USER[:PASSWORD]@]HOST[:PORT][/INDICES], which also takes "
             "auth=bearer, server_limit=ROWS, ca=FILE and tls=off",
    .default_port = "9200",
    .parameters = (const char *const[]){"auth", "server_limit", NULL},
};

static const json_rows_type types[] = {
    {"boolean", COLUMN_BOOLEAN},
    {"integer", COLUMN_INTEGER},
    {"long", COLUMN_INTEGER},
    {"counter_integer", COLUMN_INTEGER},
    {"counter_long", COLUMN_INTEGER},
    {"unsigned_long", COLUMN_DECIMAL},
    {"double", COLUMN_FLOAT},
    {"counter_double", COLUMN_FLOAT},
    {"keyword", COLUMN_TEXT},
    {"text", COLUMN_TEXT},
    {"date", COLUMN_TIMESTAMPTZ},
    {"date_nanos", COLUMN_TIMESTAMPTZ},
    {NULL, COLUMN_OTHER},
};

static const cause_phrase causes[] = {
    {"Unknown index [", CAUSE_UNKNOWN_TABLE, "]"},
    {"Unknown column [", CAUSE_UNKNOWN_COLUMN, "]"},
    {"Unknown function [", CAUSE_UNKNOWN_FUNCTION, "]"},
    {"is ambiguous", CAUSE_AMBIGUOUS_NAME, NULL},
    {"mismatched input", CAUSE_SYNTAX, NULL},
    {"extraneous input", CAUSE_SYNTAX, NULL},
    {"no viable alternative", CAUSE_SYNTAX, NULL},
    {"token recognition error", CAUSE_SYNTAX, NULL},
    {"argument of [", CAUSE_TYPE_MISMATCH, NULL},
    {0},
};

static const json_rows_format format = {"name", "type", types};

typedef struct {
    source_config config;
    rest_target target;
    rest_client *client;
    char *authorization; /* the whole header; NULL for none or Basic */
    size_t server_max_rows;
} elasticsearch;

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
    elasticsearch *self = session;
    rest_client_destroy(&self->client);
    rest_target_release(&self->target);
    free(self->authorization);
    free(self);
}

static bool read_target(elasticsearch *self, failure *why)
{
    if (!rest_target_parse(&syntax, self->config.target, &self->target, why))
        return false;
    if (strchr(self->target.path, ':'))
        return fail(why, KIND_INVALID_REQUEST, "the indices must be this cluster's own");
    char *end = NULL;
    long max_rows =
        strtol(field_text_or(self->target.parameters, "server_limit", "10000"), &end, 10);
    if (*end || max_rows < 1)
        return fail(why, KIND_INVALID_REQUEST, "server_limit must be a positive number");
    self->server_max_rows = (size_t)max_rows;

    const char *auth = field_text_or(self->target.parameters, "auth", "apikey");
    if (!text_equal(auth, "apikey") && !text_equal(auth, "bearer"))
        return fail(why, KIND_INVALID_REQUEST, "auth must be apikey or bearer");
    if (!self->target.user && self->config.password)
        self->authorization =
            text_format("Authorization: %s %s", text_equal(auth, "bearer") ? "Bearer" : "ApiKey",
                        self->config.password);
    return true;
}

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    (void)call;
    elasticsearch *self = NEW(elasticsearch);
    self->config = *config;
    if (read_target(self, why))
        self->client = rest_client_new(config, &self->target, why);
    if (self->client)
        return self;
    close_session(self);
    return NULL;
}

/* "all shards failed" and its like leave the reason to the root cause. */
static char *error_text(const json_t *body)
{
    const json_t *error = field(body, "error");
    const char *reason = field_text_or(error, "reason", json_string_value(error));
    const char *cause = field_text(json_array_get(field(error, "root_cause"), 0), "reason");
    if (reason && cause && !text_equal(reason, cause))
        return text_format("%s: %s", reason, cause);
    return text_copy(reason);
}

/* True for status 200 with no error in it. */
static bool exchange(elasticsearch *self, source_call *call, const char *path, const char *body,
                     rest_reply *reply, failure *why)
{
    AUTO_FREE char *url = text_format("%s%s", self->target.origin, path);
    AUTO_FREE char *id = text_format("X-Opaque-Id: askq %s", call->run ? call->run : "schema");
    rest_request request = {
        .url = url,
        .body = body,
        .headers = {id, self->authorization},
        .basic_user = self->target.user,
    };
    if (!rest_exchange(self->client, call, &request, reply, why))
        return false;
    if (reply->status == 200 && !field(reply->body, "error"))
        return true;
    AUTO_FREE char *detail = error_text(reply->body);
    return rest_fail(self->client, reply, "Elasticsearch", detail, why);
}

static bool post_query(elasticsearch *self, source_call *call, const char *query,
                       const char *last_command, rest_reply *reply, failure *why)
{
    AUTO_FREE char *whole = text_format("%s%s", query, last_command);
    AUTO_BUFFER buffer body = {0};
    buffer_append_text(&body, "{\"query\":");
    json_append_string(&body, whole, strlen(whole));
    buffer_append_char(&body, '}');
    bool answered = exchange(self, call, "/_query?format=json&allow_partial_results=false",
                             body.data, reply, why);
    /* A server that does not know the parameter gives no partial results either. */
    if (!answered && strstr(why->message, "unrecognized parameter: [allow_partial_results]")) {
        rest_reply_release(reply);
        answered = exchange(self, call, "/_query?format=json", body.data, reply, why);
    }
    if (answered && field_flag(reply->body, "is_partial"))
        return fail(why, KIND_EXECUTION_FAILED,
                    "Elasticsearch gave only a partial result, because some shards failed");
    return answered;
}

/* The server cuts a result at its own limit, and does not say so. Only a count can tell. */
static bool find_whether_cut(elasticsearch *self, source_call *call, const char *query,
                             size_t row_count, bool *cut, failure *why)
{
    if (row_count != self->server_max_rows || row_count > call->row_cap)
        return true;
    AUTO_REPLY rest_reply reply = {0};
    if (!post_query(self, call, query, COUNT_COMMAND, &reply, why) &&
        failure_is(why, KIND_CANCELLED))
        return false;
    const json_t *count = json_array_get(json_array_get(field(reply.body, "values"), 0), 0);
    *cut = json_integer_value(count) != (json_int_t)row_count;
    return true;
}

static bytes *run_query(void *session, source_call *call, const char *query, failure *why)
{
    elasticsearch *self = session;
    /* With no LIMIT the server would keep 1,000 rows; one more than the cap shows a cut. */
    AUTO_FREE char *limit = text_format("\n| LIMIT %zu", call->row_cap + 1);
    AUTO_REPLY rest_reply reply = {0};
    if (!post_query(self, call, query, limit, &reply, why)) {
        if (why->cause == CAUSE_NONE)
            cause_from_message(causes, query, why);
        call->schema_changed |= cause_is_missing_object(why);
        return NULL;
    }
    const json_t *rows = field(reply.body, "values");
    bool cut = false;
    if (!find_whether_cut(self, call, query, json_array_size(rows), &cut, why))
        return NULL;
    for (size_t i = 0; i < json_array_size(reply.warnings); i++) {
        const char *text = json_string_value(json_array_get(reply.warnings, i));
        json_array_append_new(call->warnings, notice_new("source", "Elasticsearch: %s", text));
    }
    return json_rows_to_table(&format, field(reply.body, "columns"), rows, cut, call, why);
}

static bool introspect(void *session, source_call *call, source_catalog *catalog, failure *why)
{
    elasticsearch *self = session;
    AUTO_BUFFER buffer path = {0};
    buffer_append_char(&path, '/');
    rest_append_escaped(&path, *self->target.path ? self->target.path : "*");
    buffer_append_text(&path, "/_field_caps?fields=*&include_unmapped=true");
    AUTO_REPLY rest_reply reply = {0};
    rest_sampler sampler = {run_query, session, "FROM ", COUNT_COMMAND};
    return exchange(self, call, path.data, NULL, &reply, why) &&
           elasticsearch_schema_read(reply.body, catalog, why) &&
           rest_sample_tables(&sampler, &self->config, call, catalog, why);
}

static bool probe(void *session, source_call *call, json_t *checks, failure *why)
{
    AUTO_BYTES bytes *result = run_query(session, call, "ROW n = 1", why);
    if (result)
        probe_add(checks, "connection", "ok", "Elasticsearch answers queries", NULL);
    return result != NULL;
}

const driver esql_driver = {
    .parse_target = parse_target,
    .confine = confine,
    .guard = esql_guard,
    .open = open_session,
    .close = close_session,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
