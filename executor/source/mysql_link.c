#include "executor/source/mysql_link.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/source/mysql_cause.h"
#include "executor/source/mysql_names.h"
#include "executor/source/options.h"
#include <inttypes.h>
#include <mysqld_error.h>
#include <string.h>

enum {
    CONNECT_MS = 10000,
    LAST_ROW_MS = 50,
    CLEAN_UP_MS = 450,
    /* The server's own limit is for when the executor dies, so it comes after ours. */
    SERVER_LAG_MS = 200,
    ROWS_BETWEEN_CHECKS = 1024,
    CONCAT_MAX_BYTES = 16 << 20,
    WARNINGS_MAX = 1024, /* as in MySQL, where changing it takes a privilege */
    MARIADB_RENAMED_READ_ONLY = 110100,
};

#define SERVER_NAME "concat(@@hostname, ':', @@port, ':', @@server_id)"

void mysql_link_close(mysql_link *self)
{
    mysql_socket_close(&self->socket);
}

static void forget_server(mysql_link *self)
{
    free(self->database);
    free(self->server);
    free(self->zone);
    free(self->collation);
}

void mysql_link_release(mysql_link *self)
{
    mysql_link_close(self);
    mysql_target_release(&self->target);
    forget_server(self);
}

static source_call brief_call(int64_t limit_ms)
{
    return (source_call){.deadline_ms = clock_monotonic_ms() + limit_ms, .cancel_fd = -1};
}

/* Closing a connection leaves its statement running. Behind a balancer a second connection may
 * reach another server, where the same number is someone else's. */
static void kill_on_server(const mysql_link *self, unsigned long thread)
{
    source_call brief = brief_call(CLEAN_UP_MS);
    mysql_socket second = {.call = &brief};
    AUTO_ROWS MYSQL_RES *rows = NULL;
    if (mysql_socket_open(&second, &self->target, self->config->password) &&
        mysql_socket_send(&second, "SELECT " SERVER_NAME, &rows)) {
        MYSQL_ROW row = mysql_fetch_row(rows);
        AUTO_FREE char *kill = text_format("KILL %lu", thread);
        if (row && text_equal(row[0], self->server))
            mysql_socket_send(&second, kill, NULL);
    }
    mysql_socket_close(&second);
}

/* Closes a connection that was cut, and stops its work. */
static void drop_if_cut(mysql_link *self)
{
    if (!self->socket.client || !self->socket.is_cut)
        return;
    unsigned long thread = mysql_thread_id(self->socket.client);
    mysql_link_close(self);
    kill_on_server(self, thread);
}

/* A connection that is of no more use is left cut. */
static bool explain(mysql_link *self, unsigned number, const char *message, const char *sql,
                    failure *why)
{
    const source_call *call = self->socket.call;
    if (self->socket.is_cut || mysql_error_is_timeout(number))
        return call_may_continue(call, why) && call_timed_out(call, why);
    mysql_explain(number, message, sql, why);
    if (!mysql_error_is_fatal(number))
        return false;
    mysql_socket_cut(&self->socket);
    return failure_reword(why, why->kind, "the connection to MySQL was lost: %s", why->message);
}

static bool send_own(mysql_link *self, const char *sql, MYSQL_RES **rows, failure *why)
{
    MYSQL *client = self->socket.client;
    return mysql_socket_send(&self->socket, sql, rows) ||
           explain(self, mysql_errno(client), mysql_error(client), NULL, why);
}

/* A reset undoes what the server's init_connect set, so the zone is noted here and pinned. */
static bool meet_server(mysql_link *self, failure *why)
{
    AUTO_ROWS MYSQL_RES *rows = NULL;
    if (!send_own(self,
                  "SELECT database(), " SERVER_NAME ", @@time_zone, @@collation_database LIMIT 1",
                  &rows, why))
        return false;
    MYSQL_ROW row = mysql_fetch_row(rows);
    if (!row || mysql_num_fields(rows) != 4 || !row[0] || !row[2])
        return fail(why, KIND_EXECUTION_FAILED, "the server does not answer as MySQL does");
    const char *zone = self->config->options->timezone;
    forget_server(self);
    self->is_mariadb = mariadb_connection(self->socket.client);
    self->database = text_copy(row[0]);
    self->server = text_copy(row[1]);
    self->zone = text_copy(text_equal(zone, "UTC") ? "+00:00" : zone ? zone : row[2]);
    self->collation = text_copy(text_starts_with(row[3], "utf8mb4_") ? row[3] : NULL);
    return true;
}

static bool refuse_connection(const mysql_link *self, const source_call *call, failure *why)
{
    MYSQL *client = self->socket.client;
    if (!self->socket.is_cut) {
        mysql_explain(mysql_errno(client), mysql_error(client), NULL, why);
        return failure_reword(why, KIND_EXECUTION_FAILED, "cannot connect to MySQL: %s",
                              why->message);
    }
    if (!call_may_continue(call, why) && failure_is(why, KIND_CANCELLED))
        return false;
    fail(why, KIND_EXECUTION_FAILED, "cannot connect to MySQL: the server does not answer");
    return failure_explain(why, CAUSE_UNREACHABLE, NULL);
}

static bool connect_to_server(mysql_link *self, const source_call *call, failure *why)
{
    source_call limited = *call;
    if (call_remaining_ms(call) > CONNECT_MS)
        limited.deadline_ms = clock_monotonic_ms() + CONNECT_MS;
    self->socket.call = &limited;
    bool is_open = mysql_socket_open(&self->socket, &self->target, self->config->password) ||
                   refuse_connection(self, call, why);
    self->socket.call = call;
    /* The client goes on in the clear with a server that has no TLS, unless it is to verify. */
    if (is_open && self->target.tls >= TLS_REQUIRE && !mysql_get_ssl_cipher(self->socket.client))
        is_open = fail(why, KIND_EXECUTION_FAILED,
                       "cannot connect to MySQL: the URL requires TLS, and the server has none");
    if (is_open && meet_server(self, why))
        return true;
    mysql_link_close(self);
    return false;
}

/* A READ ONLY transaction would still let CREATE TABLE through; a read-only session does not. */
static void append_flavour(const mysql_link *self, int limit_ms, buffer *sql)
{
    bool has_old_name = self->is_mariadb &&
                        mysql_get_server_version(self->socket.client) < MARIADB_RENAMED_READ_ONLY;
    buffer_printf(sql, ", %s_read_only = 1", has_old_name ? "tx" : "transaction");
    /* MariaDB's ONLY_FULL_GROUP_BY refuses even a column that the grouped key decides. */
    if (self->is_mariadb)
        buffer_printf(sql, ", sql_mode = '', max_statement_time = %.3f, max_error_count = %d",
                      limit_ms / 1000.0, WARNINGS_MAX);
    else
        buffer_printf(sql, ", sql_mode = 'ONLY_FULL_GROUP_BY', max_execution_time = %d", limit_ms);
}

static bool pin_settings(mysql_link *self, const source_call *call, size_t most_rows, failure *why)
{
    AUTO_BUFFER buffer sql = {0};
    int limit_ms = call_remaining_ms(call) + SERVER_LAG_MS;
    int lock_s = (int)setting_number("lock_timeout");
    buffer_append_text(&sql, "SET NAMES utf8mb4");
    if (self->collation) {
        buffer_append_text(&sql, " COLLATE ");
        mysql_append_string(&sql, self->collation);
    }
    buffer_append_text(&sql, ", time_zone = ");
    mysql_append_string(&sql, self->zone);
    buffer_printf(&sql,
                  ", autocommit = 1, sql_auto_is_null = 0, sql_notes = 0, lc_messages = 'en_US',"
                  " group_concat_max_len = %d, lock_wait_timeout = %d,"
                  " net_write_timeout = %d, sql_select_limit = %" PRIu64,
                  CONCAT_MAX_BYTES, lock_s > 0 ? lock_s : 1, limit_ms / 1000 + 1,
                  most_rows > 0 ? (uint64_t)most_rows : UINT64_MAX);
    append_flavour(self, limit_ms, &sql);
    if (send_own(self, sql.data, NULL, why))
        return true;
    if (mysql_errno(self->socket.client) == ER_UNKNOWN_TIME_ZONE)
        fail(why, KIND_EXECUTION_FAILED,
             "the server does not know the time zone %s: load its zones with mysql_tzinfo_to_sql, "
             "or leave out --timezone",
             self->zone);
    mysql_link_close(self);
    return false;
}

/* A kept connection may have died with the server, so it is given one successor. */
static bool begin(mysql_link *self, const source_call *call, size_t most_rows, failure *why)
{
    self->socket.call = call;
    if (self->socket.client && pin_settings(self, call, most_rows, why))
        return true;
    return call_may_continue(call, why) && connect_to_server(self, call, why) &&
           pin_settings(self, call, most_rows, why);
}

MYSQL_RES *mysql_link_ask(mysql_link *self, source_call *call, const char *sql, failure *why)
{
    /* Reading a schema has a longer deadline than the source's ceiling allows one statement. */
    source_call limited = *call;
    limited.timeout_ms = options_limit_ms(self->config->options, call->timeout_ms);
    if (limited.timeout_ms < call_remaining_ms(call))
        limited.deadline_ms = clock_monotonic_ms() + limited.timeout_ms;
    MYSQL_RES *rows = NULL;
    if (begin(self, &limited, 0, why))
        send_own(self, sql, &rows, why);
    drop_if_cut(self);
    return rows;
}

typedef struct {
    mysql_link *link;
    source_call *call;
    const char *sql;
    MYSQL_STMT *statement;
    failure *why;
} execution;

/* An error among the rows is left on the connection. */
static bool explain_statement(const execution *self)
{
    MYSQL *client = self->link->socket.client;
    if (mysql_errno(client))
        return explain(self->link, mysql_errno(client), mysql_error(client), self->sql, self->why);
    return explain(self->link, mysql_stmt_errno(self->statement), mysql_stmt_error(self->statement),
                   self->sql, self->why);
}

static int fetch(const execution *self)
{
    int status;
    MYSQL_AWAIT(&self->link->socket, mysql_stmt_fetch, &status, self->statement);
    return status == MYSQL_DATA_TRUNCATED ? 0 : status; /* a long value is taken by itself */
}

/* The client does not count the warnings of rows that it streams, so they are always asked for. */
static bool heed_warnings(const execution *self)
{
    enum { CODE = 1 };
    AUTO_ROWS MYSQL_RES *rows = NULL;
    if (!send_own(self->link, "SHOW WARNINGS", &rows, self->why))
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));)
        if (!mysql_heed_warning((unsigned)strtoul(row[CODE], NULL, 10), self->call, self->why))
            return false;
    return true;
}

/* Under sql_select_limit the row past the cap is the last. Only a LIMIT of the query's own leaves
 * more to come, and then the connection is given up. */
static bool stop_early(const execution *self)
{
    mysql_socket *socket = &self->link->socket;
    source_call brief = brief_call(LAST_ROW_MS);
    socket->call = &brief;
    bool has_ended = fetch(self) == MYSQL_NO_DATA;
    socket->call = self->call;
    if (!has_ended)
        mysql_socket_cut(socket);
    return !has_ended || heed_warnings(self);
}

static bool read_rows(const execution *self, const mysql_taker *taker)
{
    __attribute__((cleanup(mysql_row_destroy))) mysql_row *row = mysql_row_new(self->statement);
    if (!row)
        return fail(self->why, KIND_INVALID_SQL, "the query selects no columns");
    if (taker->start)
        taker->start(taker->context, row);
    int status;
    for (size_t count = 1; (status = fetch(self)) == 0; count++) {
        if (!taker->take(taker->context, row))
            return stop_early(self);
        if (count % ROWS_BETWEEN_CHECKS == 0 && !call_may_continue(self->call, self->why)) {
            mysql_socket_cut(&self->link->socket);
            return false;
        }
    }
    return status == MYSQL_NO_DATA ? heed_warnings(self) : explain_statement(self);
}

/* A prepared statement is one statement only, whatever the text holds. */
static bool execute(const execution *self, const mysql_taker *taker)
{
    mysql_socket *socket = &self->link->socket;
    int failed;
    MYSQL_AWAIT(socket, mysql_stmt_prepare, &failed, self->statement, self->sql, strlen(self->sql));
    if (failed)
        return explain_statement(self);
    if (mysql_stmt_param_count(self->statement) != self->call->values.count)
        return fail(self->why, KIND_INVALID_SQL,
                    "the server does not find the parameters where askq does");
    if (!taker)
        return true;
    void *bound = mysql_bind_values(self->statement, &self->call->values);
    MYSQL_AWAIT(socket, mysql_stmt_execute, &failed, self->statement);
    free(bound);
    return failed ? explain_statement(self) : read_rows(self, taker);
}

/* The reset drops any lock or variable that a view's function took. A connection that does not come
 * clean at once is closed, so no state outlives a task. */
static void clean_up(mysql_link *self, MYSQL_STMT *statement)
{
    mysql_socket *socket = &self->socket;
    source_call brief = brief_call(CLEAN_UP_MS);
    socket->call = &brief;
    if (socket->is_cut) {
        drop_if_cut(self);
        mysql_stmt_close(statement); /* with no connection, this only frees it */
        return;
    }
    my_bool not_closed;
    int not_reset;
    MYSQL_AWAIT(socket, mysql_stmt_close, &not_closed, statement);
    MYSQL_AWAIT(socket, mysql_reset_connection, &not_reset, socket->client);
    if (not_closed || not_reset)
        mysql_link_close(self);
}

bool mysql_link_run(mysql_link *self, source_call *call, const char *sql, const mysql_taker *taker,
                    failure *why)
{
    if (!begin(self, call, taker ? taker->most_rows : 0, why))
        return false;
    execution run = {self, call, sql, memory_require(mysql_stmt_init(self->socket.client)), why};
    bool done = execute(&run, taker);
    call->interrupted = !done && why->cause == CAUSE_UNREACHABLE;
    clean_up(self, run.statement);
    return done;
}
