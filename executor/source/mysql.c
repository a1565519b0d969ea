/* MySQL and MariaDB as a source. */
#include "executor/guard/mysql.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/text.h"
#include "executor/source/mysql_catalog.h"
#include "executor/source/mysql_doctor.h"
#include "executor/source/mysql_hidden.h"
#include <string.h>

typedef struct {
    mysql_link link;
    access_rules *rules;
} session;

static void close_session(void *opened)
{
    session *self = opened;
    mysql_link_release(&self->link);
    access_destroy(&self->rules);
    free(self);
}

static void *open_session(const source_config *config, source_call *call, failure *why)
{
    (void)call;
    session *self = NEW(session);
    self->link.config = config;
    self->rules = access_new(config->options, why);
    if (self->rules && mysql_target_read(config->target, &self->link.target, why))
        return self;
    close_session(self);
    return NULL;
}

/* Executors know nothing of each other's idle connections, so under a cap none is kept. */
static void go_idle(void *opened)
{
    session *self = opened;
    if (self->link.config->options->max_concurrent > 0)
        mysql_link_close(&self->link);
}

static bool admit(session *self, source_call *call, const char *query, failure *why)
{
    AUTO_MYSQL_TOKENS mysql_tokens tokens = {0};
    mysql_leave leave = {.functions = &self->link.config->options->functions,
                         .mark_count = call->values.count,
                         .by_model = call->by_model};
    /* Even a grant with no lists is of this database, and the account may read others. */
    bool is_confined = access_restricts(self->rules) || self->link.config->options->grants;
    return mysql_tokens_read(query, strlen(query), &tokens, why) &&
           mysql_guard_tokens(&tokens, leave) &&
           (!is_confined || mysql_admit_by_lists(&self->link, call, self->rules, &tokens, why));
}

static bool run_admitted(session *self, source_call *call, const char *query,
                         const mysql_taker *taker, failure *why)
{
    if (!admit(self, call, query, why))
        return false;
    if (mysql_link_run(&self->link, call, query, taker, why))
        return true;
    if (cause_is_missing_object(why)) {
        failure ignored;
        AUTO_FREE char *now = mysql_read_fingerprint(&self->link, call, &ignored);
        call->schema_changed |= now && !text_equal(now, field_text(call->guard, "fingerprint"));
    }
    return false;
}

static bool check_query(void *opened, source_call *call, const char *query, failure *why)
{
    return run_admitted(opened, call, query, NULL, why);
}

typedef struct {
    source_call *call;
    table_builder *rows;
    size_t row_count;
    bool truncated;
    bool is_in_doubt;
} collector;

static void start_table(void *context, const mysql_row *columns)
{
    collector *self = context;
    self->rows = table_builder_new(mysql_row_width(columns));
    for (size_t i = 0; i < mysql_row_width(columns); i++)
        table_builder_set_column(self->rows, i, mysql_row_name(columns, i),
                                 mysql_row_type(columns, i));
}

static bool collect_row(void *context, mysql_row *row)
{
    collector *self = context;
    self->truncated = call_table_is_full(self->call, self->rows, self->row_count);
    if (self->truncated)
        return false;
    for (size_t i = 0; i < mysql_row_width(row); i++) {
        cell value = mysql_row_cell(row, i);
        if (value.kind == CELL_TEXT && mysql_row_type(row, i) == COLUMN_INTEGER)
            table_builder_set_column(self->rows, i, mysql_row_name(row, i), COLUMN_MIXED);
        table_builder_add(self->rows, value);
    }
    self->row_count++;
    self->is_in_doubt = mysql_row_is_in_doubt(row);
    return !self->is_in_doubt;
}

static bytes *run_query(void *opened, source_call *call, const char *query, failure *why)
{
    collector result = {.call = call};
    mysql_taker taker = {start_table, collect_row, &result, .most_rows = call->row_cap + 1};
    bool done = run_admitted(opened, call, query, &taker, why);
    if (done && result.is_in_doubt)
        done = query_refuse(why, CAUSE_TYPE_MISMATCH,
                            "the server sent a computed BIT in a form that could be either of two "
                            "numbers: add + 0 to it");
    bytes *encoded = done ? table_builder_finish(&result.rows, result.truncated) : NULL;
    table_builder_destroy(&result.rows);
    return encoded;
}

/* The server's zone may be an offset, or an abbreviation that means several. It is then given as a
 * zone that has the same offset today. */
static bool describe_server(session *self, source_call *call, source_catalog *catalog, failure *why)
{
    enum { VERSION, ZONE, MINUTES_EAST };
    AUTO_ROWS MYSQL_RES *rows = mysql_link_ask(
        &self->link, call,
        "SELECT version(), @@time_zone, timestampdiff(MINUTE, utc_timestamp(), now())", why);
    MYSQL_ROW row = rows ? mysql_fetch_row(rows) : NULL;
    if (!row)
        return false;
    catalog->server_version = text_format("%.*s%s", (int)strcspn(row[VERSION], "-"), row[VERSION],
                                          self->link.is_mariadb ? "-MariaDB" : "");
    long hours_east = strtol(row[MINUTES_EAST], NULL, 10) / 60;
    if (self->link.config->options->timezone || (hours_east == 0 && !strchr(row[ZONE], '/')))
        return true;
    free(catalog->timezone);
    catalog->timezone =
        strchr(row[ZONE], '/') ? text_copy(row[ZONE]) : text_format("Etc/GMT%+ld", -hours_east);
    return true;
}

static bool introspect(void *opened, source_call *call, source_catalog *catalog, failure *why)
{
    session *self = opened;
    if (!describe_server(self, call, catalog, why) ||
        !mysql_warn_of_account(&self->link, call, why))
        return false;
    AUTO_FREE char *fingerprint = mysql_read_fingerprint(&self->link, call, why);
    if (!fingerprint)
        return false;
    catalog->guard = json_pack("{ss}", "fingerprint", fingerprint);
    if (!mysql_fill_catalog(&self->link, call, self->rules, catalog, why))
        return false;
    access_warn_unmatched(self->rules, call->warnings);
    return true;
}

static bool probe(void *opened, source_call *call, json_t *checks, failure *why)
{
    session *self = opened;
    if (checks)
        return mysql_examine(&self->link, call, checks, why);
    AUTO_ROWS MYSQL_RES *sign_of_life = mysql_link_ask(&self->link, call, "SELECT 1", why);
    return sign_of_life != NULL;
}

const driver mysql_driver = {
    .parse_target = mysql_parse_target,
    .confine = mysql_confine,
    .marks = MARKS_PLAIN,
    .guard = mysql_guard,
    .open = open_session,
    .close = close_session,
    .idle = go_idle,
    .check = check_query,
    .query = run_query,
    .introspect = introspect,
    .probe = probe,
};
