#include "executor/source/mysql_catalog.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/profile/json_paths.h"
#include "executor/profile/profile.h"
#include "executor/source/catalog.h"
#include "executor/source/mysql_declared.h"
#include "executor/source/mysql_hidden.h"
#include "executor/source/mysql_names.h"
#include "executor/source/survey.h"
#include <string.h>

#define OWN_COLUMNS " FROM information_schema.columns WHERE table_schema = database()"

char *mysql_read_fingerprint(mysql_link *link, source_call *call, failure *why)
{
    AUTO_ROWS MYSQL_RES *rows =
        mysql_link_ask(link, call,
                       "SELECT count(*), coalesce(sum(crc32(table_name) * 3 + crc32(column_name) ^ "
                       "crc32(column_type)), 0)" OWN_COLUMNS,
                       why);
    MYSQL_ROW row = rows ? mysql_fetch_row(rows) : NULL;
    return row ? text_format("%s:%s", row[0], row[1]) : NULL;
}

static char *comment_of(const char *text)
{
    return text && *text ? text_copy(text) : NULL;
}

/* From enum('a','it''s'). */
static void read_labels(const char *type, text_list *labels)
{
    for (const char *at = strchr(type, '\''); at; at = strchr(at, '\'')) {
        buffer label = {0};
        for (at++; *at && (*at != '\'' || *++at == '\''); at++) {
            at += at[0] == '\\' && at[1] == '\\';
            buffer_append_char(&label, *at);
        }
        *LIST_ADD(labels) = buffer_take(&label);
    }
}

enum { C_TABLE, C_NAME, C_BASE_TYPE, C_TYPE, C_NULLABLE, C_COMMENT };

static void add_column(catalog_table *entry, MYSQL_ROW row)
{
    bool is_enum = text_equal(row[C_BASE_TYPE], "enum");
    /* The width of int(11) means nothing, except that tinyint(1) is how a boolean is declared. */
    bool has_idle_width = strstr(row[C_BASE_TYPE], "int") && !strstr(row[C_TYPE], "(1)");
    AUTO_FREE char *type = has_idle_width
                               ? text_format("%s%s", row[C_BASE_TYPE],
                                             strstr(row[C_TYPE], "unsigned") ? " unsigned" : "")
                               : text_copy(is_enum ? "enum" : row[C_TYPE]);
    AUTO_FREE char *spelt = mysql_spell_name(row[C_NAME]);
    catalog_column *column = catalog_add_column(entry, row[C_NAME], spelt, type);
    column->nullable = text_equal(row[C_NULLABLE], "YES");
    column->comment = comment_of(row[C_COMMENT]);
    if (is_enum)
        read_labels(row[C_TYPE], &column->labels);
}

static catalog_table *entry_for(source_catalog *catalog, json_t *relation, const char *name)
{
    if (field(relation, "place"))
        return mysql_entry_of(catalog, relation);
    field_set_integer(relation, "place", (int64_t)catalog->tables.count);
    AUTO_FREE char *spelt = mysql_spell_name(name);
    return catalog_add_table(catalog, name, spelt,
                             field_flag(relation, "is_view") ? "view" : "table");
}

/* Also notes each table's `place` in its relation. */
static bool add_tables(mysql_link *link, source_call *call, access_rules *rules, json_t *relations,
                       source_catalog *catalog, failure *why)
{
    AUTO_ROWS MYSQL_RES *rows =
        mysql_link_ask(link, call,
                       "SELECT table_name, column_name, data_type, column_type, is_nullable, "
                       "column_comment" OWN_COLUMNS " AND privileges LIKE '%select%'"
                       " ORDER BY table_name, ordinal_position",
                       why);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));) {
        json_t *relation = field(relations, row[C_TABLE]);
        if (relation && row[C_BASE_TYPE] && row[C_TYPE] &&
            access_shows(rules, (column_path){link->database, row[C_TABLE], row[C_NAME]}) &&
            !field_flag(relation, "reads_denied"))
            add_column(entry_for(catalog, relation, row[C_TABLE]), row);
    }
    return rows != NULL;
}

static void warn_of_closed_views(json_t *relations, json_t *warnings)
{
    const char *name;
    json_t *view;
    size_t count = 0;
    json_object_foreach (relations, name, view)
        count += field_flag(view, "reads_denied") && !*field_text_or(view, "definition", "");
    if (count > 0)
        json_array_append_new(
            warnings,
            notice_new("table_skipped",
                       "%zu of the views are hidden, since they might read what is denied: "
                       "grant SHOW VIEW, so that askq can tell",
                       count));
}

typedef struct {
    survey_sink *sink;
    void *context;
    bool was_stopped;
} sampling;

static bool pass_row(void *context, mysql_row *row)
{
    sampling *self = context;
    for (size_t i = 0; i < mysql_row_width(row); i++)
        self->was_stopped = !self->sink(self->context, i, mysql_row_cell(row, i));
    return !self->was_stopped;
}

static survey_outcome read_rows(void *link, source_call *call, const char *sql, survey_sink *sink,
                                void *context, failure *why)
{
    sampling read = {sink, context, false};
    source_call quiet = *call;
    quiet.warnings = NULL;
    if (mysql_link_run(link, &quiet, sql, &(mysql_taker){.take = pass_row, .context = &read}, why))
        return read.was_stopped ? SURVEY_CUT : SURVEY_ENDED;
    if (why->cause == CAUSE_UNREACHABLE || why->cause == CAUSE_AUTHENTICATION)
        return SURVEY_LOST;
    /* A table that is only slow, locked or being changed stays, with what was read of it. */
    bool is_passing = failure_is(why, KIND_EXECUTION_TIMEOUT) || failure_is(why, KIND_CANCELLED) ||
                      why->cause == CAUSE_LOCKED || why->cause == CAUSE_BUSY ||
                      why->cause == CAUSE_TOO_LARGE || why->cause == CAUSE_UNKNOWN_COLUMN;
    return is_passing ? SURVEY_CUT : SURVEY_BROKEN;
}

/* What may be huge is cut by the server: later if it begins with { or [, as JSON does. */
static bool append_column(void *link, const catalog_table *entry, const catalog_column *column,
                          buffer *sql)
{
    (void)link;
    (void)entry;
    const char *type = column->type;
    const char *spelt = column->sql_name;
    bool is_listed = text_equal(type, "enum") || text_starts_with(type, "set(");
    bool is_text = is_listed || strstr(type, "char") || strstr(type, "text");
    if (!is_listed && (is_text || text_equal(type, "json")))
        buffer_printf(sql, "left(%s, if(ascii(%s) IN (%d, %d), %d, %d))", spelt, spelt, '{', '[',
                      JSON_DOCUMENT_MAX_BYTES + 1, PROFILE_VALUE_MAX_BYTES + 1);
    else if (!is_listed && (strstr(type, "blob") || strstr(type, "binary") ||
                            strstr(type, "geom") || strstr(type, "poly") || strstr(type, "line")))
        buffer_printf(sql, "left(CAST(%s AS BINARY), %d)", spelt, PROFILE_VALUE_MAX_BYTES);
    else
        buffer_append_text(sql, spelt);
    return is_text;
}

static bool take_count(void *context, size_t column, cell value)
{
    (void)column;
    *(int64_t *)context = value.integer;
    return true;
}

/* For a table whose statistics say that it is empty. */
static void count_rows(void *link, source_call *call, catalog_table *entry)
{
    failure ignored;
    AUTO_FREE char *sql = text_format("SELECT count(*) FROM %s", entry->sql_name);
    read_rows(link, call, sql, take_count, &entry->row_count, &ignored);
}

static const survey_driver surveyor = {
    .read = read_rows,
    .append_column = append_column,
    .count_rows = count_rows,
};

bool mysql_fill_catalog(mysql_link *link, source_call *call, access_rules *rules,
                        source_catalog *catalog, failure *why)
{
    json_auto_t *relations = mysql_read_relations(link, call, rules, why);
    if (!relations || !add_tables(link, call, rules, relations, catalog, why))
        return false;
    warn_of_closed_views(relations, call->warnings);
    return mysql_read_declared(link, call, relations, catalog, why) &&
           survey_catalog(&surveyor, link, link->config->options, call, catalog, why);
}
