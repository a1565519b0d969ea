#include "executor/source/postgres_link.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/text.h"
#include "executor/source/options.h"
#include "executor/source/postgres_cause.h"
#include "executor/source/postgres_target.h"
#include <poll.h>
#include <string.h>

enum { CONNECT_TIMEOUT_S = 10, CLEAN_UP_MS = 250, CHECKS_CLIENT_SINCE = 140000 };

void postgres_result_release(PGresult **result)
{
    PQclear(*result);
    *result = NULL;
}

void postgres_link_close(postgres_link *self)
{
    PQfinish(self->connection);
    self->connection = NULL;
    text_list_release(&self->attributes);
}

/* libpq's messages run over several indented lines. */
static bool fail_with_libpq_message(const postgres_link *self, const char *what, failure *why)
{
    AUTO_BUFFER buffer line = {0};
    for (const char *at = PQerrorMessage(self->connection); *(at += strspn(at, " \t\n"));) {
        int length = (int)strcspn(at, "\n");
        buffer_printf(&line, " %.*s", length, at);
        at += length;
    }
    return fail(why, KIND_EXECUTION_FAILED, "%s:%s", what, buffer_text(&line));
}

/* A failure to connect has no SQLSTATE. */
static failure_cause cause_of_loss(const postgres_link *self)
{
    const char *text = PQerrorMessage(self->connection);
    if (PQconnectionNeedsPassword(self->connection) || strstr(text, "password authentication"))
        return CAUSE_AUTHENTICATION;
    if (strstr(text, "too many c") || strstr(text, "connection slots"))
        return CAUSE_BUSY;
    /* Not the server's "shared memory", of which it speaks when it restarts after a crash. */
    return strstr(text, "memory") && !strstr(text, "shared memory") ? CAUSE_TOO_LARGE
                                                                    : CAUSE_UNREACHABLE;
}

static bool lose_connection(postgres_link *self, const char *what, failure *why)
{
    fail_with_libpq_message(self, what, why);
    failure_explain(why, cause_of_loss(self), NULL);
    postgres_link_close(self);
    return false;
}

/* A notice may quote data, which does not belong in the executor's log. */
static void drop_notice(void *context, const char *text)
{
    (void)context;
    (void)text;
}

bool postgres_link_open(postgres_link *self, source_call *call, failure *why)
{
    if (self->connection)
        return true;
    int remaining_s = call_remaining_ms(call) / 1000 + 1;
    self->connection = postgres_connect(
        self->config, remaining_s < CONNECT_TIMEOUT_S ? remaining_s : CONNECT_TIMEOUT_S);
    if (PQstatus(self->connection) != CONNECTION_OK)
        return lose_connection(self, "cannot connect to PostgreSQL", why);
    PQsetNoticeProcessor(self->connection, drop_notice, NULL);
    return true;
}

/* Waits until PQgetResult would not block. */
static bool await_result(postgres_link *self, source_call *call, failure *why)
{
    while (PQisBusy(self->connection)) {
        struct pollfd watched[] = {{.fd = PQsocket(self->connection), .events = POLLIN},
                                   {.fd = call->cancel_fd, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), call_remaining_ms(call));
        if ((watched[1].revents || call_remaining_ms(call) == 0) && !call_may_continue(call, why))
            return false;
        if (watched[0].revents && !PQconsumeInput(self->connection))
            return lose_connection(self, "the connection to PostgreSQL was lost", why);
    }
    return true;
}

/* `sql` is given when positions in it mean something to the user. */
static bool explain_error(postgres_link *self, source_call *call, const PGresult *error,
                          const char *sql, failure *why)
{
    const char *state = PQresultErrorField(error, PG_DIAG_SQLSTATE);
    if (!state || text_equal(PQresultErrorField(error, PG_DIAG_SEVERITY_NONLOCALIZED), "FATAL")) {
        lose_connection(self, "the connection to PostgreSQL was lost", why);
        /* A standby ends some of its conflicts with recovery by closing the connection. */
        return state && postgres_cause(error) == CAUSE_BUSY &&
               failure_explain(why, CAUSE_BUSY, NULL);
    }
    snprintf(self->sqlstate, sizeof self->sqlstate, "%s", state);
    /* The server's own timer starts later than ours; sooner, the cancel was someone else's. */
    if (text_equal(state, "57014") && call_remaining_ms(call) <= 1)
        return call_timed_out(call, why);

    bool is_wording = text_starts_with(state, "42") && !text_equal(state, "42501");
    fail(why, is_wording ? KIND_INVALID_SQL : KIND_EXECUTION_FAILED, "%.1000s",
         PQresultErrorField(error, PG_DIAG_MESSAGE_PRIMARY));
    const char *position = PQresultErrorField(error, PG_DIAG_STATEMENT_POSITION);
    failure_explain(why, postgres_cause(error), NULL);
    if (sql && position) {
        query_locate(sql, query_offset_of(sql, strtol(position, NULL, 10)), why);
        cause_name_at_offset(sql, why);
    }
    /* A hint may suggest the name of a hidden column. */
    const char *hint = PQresultErrorField(error, PG_DIAG_MESSAGE_HINT);
    if (hint && !field_flag(call->guard, "restricted"))
        failure_reword(why, why->kind, "%s. %s", why->message, hint);
    return false;
}

static bool is_error(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);
    return status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK && status != PGRES_SINGLE_TUPLE;
}

/* Hands each result with columns to `handler`, if there is one, until it or an error stops that. */
static bool read_results(postgres_link *self, source_call *call, const char *sql,
                         postgres_row_handler *handler, void *context, failure *why)
{
    while (await_result(self, call, why)) {
        AUTO_RESULT PGresult *result = PQgetResult(self->connection);
        if (!result)
            return true;
        if (is_error(result))
            return explain_error(self, call, result, sql, why);
        if (handler && PQresultStatus(result) != PGRES_COMMAND_OK && !handler(context, result))
            return true;
    }
    return false;
}

static bool keep_copy(void *context, const PGresult *result)
{
    *(PGresult **)context = PQcopyResult(result, PG_COPYRES_TUPLES);
    return true;
}

/* For askq's own text alone: it may hold several statements, and at most one with rows. */
static bool run_script(postgres_link *self, source_call *call, const char *script, PGresult **rows,
                       failure *why)
{
    if (!PQsendQuery(self->connection, script))
        return lose_connection(self, "the connection to PostgreSQL was lost", why);
    return read_results(self, call, NULL, rows ? keep_copy : NULL, (void *)rows, why);
}

/* Drops what has arrived. True once the statement is over. */
static bool drop_results(postgres_link *self)
{
    while (!PQisBusy(self->connection)) {
        AUTO_RESULT PGresult *result = PQgetResult(self->connection);
        if (!result)
            return true;
    }
    return false;
}

/* Closing the connection alone would leave the statement running on the server. */
static void cancel_statement(postgres_link *self)
{
    char ignored[256];
    PGcancel *cancel = PQgetCancel(self->connection);
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
}

/* Stops any statement and ends the transaction. A connection that does not come clean at once is
 * closed, so no state outlives a task. */
static void clean_up(postgres_link *self, bool reset_session, bool failed)
{
    if (!self->connection)
        return;
    /* After its error, the server is about to report that it is ready: nothing is left to cancel.
     */
    if (!drop_results(self) && !(failed && *self->sqlstate))
        cancel_statement(self);
    source_call brief = {.deadline_ms = clock_monotonic_ms() + CLEAN_UP_MS, .cancel_fd = -1};
    failure ignored;
    bool clean = true;
    while (clean && !drop_results(self))
        clean = await_result(self, &brief, &ignored);
    if (clean && PQtransactionStatus(self->connection) != PQTRANS_IDLE)
        clean = run_script(self, &brief, "ROLLBACK", NULL, &ignored);
    /* ROLLBACK keeps advisory locks and prepared statements, which a view or function could make.
     */
    if (!clean || (reset_session && !run_script(self, &brief, "DISCARD ALL", NULL, &ignored)))
        postgres_link_close(self);
}

static void append_quoted(buffer *out, const char *prefix, char *quoted)
{
    buffer_printf(out, "%s%s", prefix, quoted ? quoted : "");
    PQfreemem(quoted);
}

/* Only SET LOCAL, so that a pooler in transaction mode passes nothing on to its other clients. */
static void append_preamble(const postgres_link *self, const source_call *call,
                            const json_t *search_path, buffer *out)
{
    PGconn *connection = self->connection;
    buffer_printf(out,
                  "BEGIN READ ONLY; SET LOCAL statement_timeout = %d; SET LOCAL lock_timeout = %d;"
                  " SET LOCAL idle_in_transaction_session_timeout = '60s';"
                  " SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = ISO;"
                  " SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;"
                  " SET LOCAL bytea_output = hex",
                  call_remaining_ms(call) + 1, (int)(setting_number("lock_timeout") * 1000) + 1);
    /* This is what stops the statement when the executor is killed. */
    if (PQserverVersion(connection) >= CHECKS_CLIENT_SINCE && !self->lacks_client_check)
        buffer_append_text(out, "; SET LOCAL client_connection_check_interval = 250");
    const char *zone = self->config->options->timezone;
    if (zone)
        append_quoted(out,
                      "; SET LOCAL TimeZone = ", PQescapeLiteral(connection, zone, strlen(zone)));
    if (call->run) {
        AUTO_FREE char *name = text_format("askq %s", call->run);
        append_quoted(out, "; SET LOCAL application_name = ",
                      PQescapeLiteral(connection, name, strlen(name)));
    }
    if (!search_path)
        return;
    /* Left unnamed, pg_catalog is still searched first, but is not the current_schema(). */
    buffer_printf(out, "; SET LOCAL search_path = %s",
                  json_array_size(search_path) ? "" : "pg_catalog");
    size_t index;
    json_t *schema;
    json_array_foreach (search_path, index, schema)
        append_quoted(
            out, index ? ", " : "",
            PQescapeIdentifier(connection, json_string_value(schema), json_string_length(schema)));
    buffer_append_text(out, ", pg_temp");
}

static void append_setting(const postgres_link *self, const char *name, const char *value,
                           buffer *out)
{
    append_quoted(out, "; SET LOCAL ", PQescapeIdentifier(self->connection, name, strlen(name)));
    append_quoted(out, " = ", PQescapeLiteral(self->connection, value, strlen(value)));
}

/* For row-level security to read. Text that cannot be quoted leaves a statement that fails. */
static void append_asker(postgres_link *self, buffer *out)
{
    const grant_terms *grants = self->config->options->grants;
    if (grants && grants->role)
        append_setting(self, "role", grants->role, out);
    const task_asker *asker = self->config->asker;
    if (!asker)
        return;
    append_setting(self, "askq.user", asker->user, out);
    const char *name;
    json_t *value;
    json_object_foreach (asker->attributes, name, value) {
        AUTO_FREE char *full = text_format("askq_attribute.%s", name);
        append_setting(self, full, json_is_string(value) ? json_string_value(value) : "", out);
        if (!text_list_has(&self->attributes, name))
            text_list_add(&self->attributes, name);
    }
}

/* A session remembers each setting that it has had, as empty text where a new one has NULL. A
 * policy could tell the two apart, and would then depend on who came before. */
static void close_if_marked(postgres_link *self)
{
    const task_asker *asker = self->config->asker;
    for (size_t i = 0; asker && i < self->attributes.count; i++)
        if (!field(asker->attributes, self->attributes.items[i]))
            postgres_link_close(self);
}

/* Begins a transaction and runs `rest` in the same round trip. A kept connection may have died with
 * the server, so it is given one successor. */
static bool begin(postgres_link *self, source_call *call, const json_t *search_path,
                  const char *rest, PGresult **rows, failure *why)
{
    close_if_marked(self);
    for (bool kept = self->connection != NULL;; kept = false) {
        self->sqlstate[0] = '\0';
        if (!postgres_link_open(self, call, why))
            return false;
        AUTO_BUFFER buffer script = {0};
        append_preamble(self, call, search_path, &script);
        append_asker(self, &script);
        buffer_append_text(&script, rest);
        if (run_script(self, call, script.data, rows, why))
            return true;
        if (rows)
            postgres_result_release(rows);
        /* Windows cannot make that check, and some managed servers do not let a role ask for it. */
        if (!self->lacks_client_check && strstr(why->message, "client_connection_check_interval")) {
            self->lacks_client_check = true;
            postgres_link_close(self);
        } else if (self->connection || !kept) {
            return false;
        }
    }
}

static PGresult *ask(postgres_link *self, source_call *call, const json_t *search_path,
                     const char *sql, failure *why)
{
    /* Reading a schema has a longer deadline than the source's ceiling allows one statement. */
    source_call limited = *call;
    limited.timeout_ms = options_limit_ms(self->config->options, call->timeout_ms);
    if (limited.timeout_ms < call_remaining_ms(call))
        limited.deadline_ms = clock_monotonic_ms() + limited.timeout_ms;
    /* Guessed sizes of catalog joins can set off a compilation that takes seconds. */
    AUTO_FREE char *rest = text_format("; SET LOCAL jit = off; %s; ROLLBACK", sql);
    PGresult *rows = NULL;
    bool done = begin(self, &limited, search_path, rest, &rows, why);
    if (done && !rows)
        fail(why, KIND_EXECUTION_FAILED, "the schema does not fit in the executor's memory");
    clean_up(self, false, !done);
    return rows;
}

PGresult *postgres_link_ask(postgres_link *self, source_call *call, const char *sql, failure *why)
{
    json_auto_t *no_schemas = json_array();
    return ask(self, call, no_schemas, sql, why);
}

PGresult *postgres_link_ask_as_role(postgres_link *self, source_call *call, const char *sql,
                                    failure *why)
{
    return ask(self, call, NULL, sql, why);
}

/* That of the same value as a literal: for text and null, whatever its place calls for. */
static Oid type_of_value(const bound_value *value)
{
    enum { ANY = 0, BOOLEAN = 16, BIGINT = 20, INTEGER = 23, DATE = 1082, NUMERIC = 1700 };
    static const Oid types[] = {
        [BOUND_NULL] = ANY,        [BOUND_BOOLEAN] = BOOLEAN, [BOUND_INTEGER] = INTEGER,
        [BOUND_DECIMAL] = NUMERIC, [BOUND_TEXT] = ANY,        [BOUND_DATE] = DATE,
    };
    return value->integer < INT32_MIN || value->integer > INT32_MAX ? BIGINT : types[value->type];
}

/* The extended protocol takes one statement only, whatever the text holds. */
static bool send_statement(postgres_link *self, const char *sql, const bound_values *values,
                           bool execute, failure *why)
{
    AUTO_FREE Oid *types = memory_new(values->count + 1, sizeof *types);
    AUTO_FREE const char **texts = (const char **)memory_new(values->count + 1, sizeof *texts);
    for (size_t i = 0; i < values->count; i++) {
        types[i] = type_of_value(&values->items[i]);
        texts[i] = values->items[i].text;
    }
    int count = (int)values->count;
    PGconn *connection = self->connection;
    bool sent = execute ? PQsendQueryParams(connection, sql, count, types, texts, NULL, NULL, 0) &&
                              PQsetSingleRowMode(connection)
                        : PQsendPrepare(connection, "", sql, count, types);
    return sent || lose_connection(self, "the connection to PostgreSQL was lost", why);
}

bool postgres_link_run(postgres_link *self, source_call *call, const json_t *search_path,
                       const char *sql, postgres_row_handler *handler, void *context, failure *why)
{
    json_auto_t *no_schemas = json_array();
    /* A first snapshot makes READ ONLY final for the transaction. A SQL_ASCII database holds any
     * bytes, and would fail a whole query over one that is not UTF-8. */
    static const char opening[] =
        "; SELECT pg_catalog.set_config('client_encoding', 'SQL_ASCII', true)"
        " WHERE pg_catalog.getdatabaseencoding() OPERATOR(pg_catalog.=) 'SQL_ASCII'";
    bool sent = begin(self, call, search_path ? search_path : no_schemas, opening, NULL, why) &&
                send_statement(self, sql, &call->values, handler != NULL, why);
    bool done = sent && read_results(self, call, sql, handler, context, why);
    call->interrupted = sent && !done && !self->connection;
    clean_up(self, true, !done);
    return done;
}
