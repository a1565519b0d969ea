/* A database's relations and columns, and which of them the allow and deny lists leave visible. */
#include "common/json.h"
#include "executor/source/postgres_row_security.h"
#include "executor/source/postgres_schema.h"

#define USER_RELATIONS                                                                             \
    " pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"                                    \
    " AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' "

enum { R_OID, R_SCHEMA, R_NAME, R_SQL_NAME, R_KIND, R_COMMENT, R_ROWS, R_LISTED };
static const char relations_sql[] =
    "SELECT c.oid, n.nspname, c.relname,"
    " CASE WHEN n.nspname = 'public' AND c.relname !~ '^pg_' THEN ''"
    "  ELSE quote_ident(n.nspname) || '.' END || quote_ident(c.relname),"
    " CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'"
    "  WHEN 'f' THEN 'foreign table' ELSE 'table' END,"
    " d.description, c.reltuples::int8,"
    " c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relispopulated"
    "  AND has_schema_privilege(n.oid, 'USAGE') AND NOT EXISTS (SELECT FROM pg_depend e"
    "   WHERE e.classid = 'pg_class'::regclass AND e.objid = c.oid AND e.deptype = 'e')"
    " FROM" USER_RELATIONS " LEFT JOIN pg_description d"
    "  ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = 0"
    " WHERE c.relkind NOT IN ('i', 'I')"
    " ORDER BY n.nspname <> 'public', n.nspname, c.relname";

enum { C_OID, C_NAME, C_SQL_NAME, C_TYPE, C_CATEGORY, C_NOT_NULL, C_COMMENT, C_READABLE, C_ENUM };
static const char columns_sql[] =
    "SELECT a.attrelid, a.attname, quote_ident(a.attname),"
    " regexp_replace(format_type(a.atttypid, a.atttypmod), '^public[.]', ''),"
    " CASE WHEN 'bytea'::regtype IN (t.oid, t.typbasetype) THEN 'bytes' ELSE t.typcategory::text "
    "END,"
    " a.attnotnull, d.description, has_column_privilege(a.attrelid, a.attnum, 'SELECT'),"
    " CASE WHEN t.typcategory IN ('E', 'A') THEN (SELECT json_agg(enumlabel ORDER BY enumsortorder)"
    "  FROM pg_enum WHERE enumtypid IN (t.oid, t.typbasetype, t.typelem)) END"
    " FROM" USER_RELATIONS
    " JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
    " JOIN pg_type t ON t.oid = a.atttypid"
    " LEFT JOIN pg_description d"
    "  ON d.objoid = c.oid AND d.classoid = 'pg_class'::regclass AND d.objsubid = a.attnum"
    " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY a.attrelid, a.attnum";

/* Each table with each of its ancestors, by partitioning or inheritance. */
static const char ancestors_sql[] =
    "WITH RECURSIVE line (child, ancestor) AS (SELECT inhrelid, inhparent FROM pg_inherits"
    "  UNION SELECT child, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor)"
    " SELECT child, ancestor FROM line";

/* What each view reads. PostgreSQL records no column for a use of a whole row, so such a view
 * counts as reading every column. */
enum { V_VIEW, V_READ, V_COLUMN, V_WHOLE_ROWS };
static const char view_reads_sql[] =
    "WITH rules AS MATERIALIZED (SELECT oid, ev_class, ev_action::text ~ ':varattno 0 ' AS whole"
    "  FROM pg_rewrite WHERE ev_type = '1' AND oid >= 16384)"
    " SELECT r.ev_class, d.refobjid, a.attname, r.whole FROM rules r"
    " JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid"
    "  AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class"
    " LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid";

/* The planner's statistics quote the values of every column. */
static const char statistics_views_sql[] =
    "SELECT ev_class FROM pg_rewrite WHERE ev_type = '1' AND oid >= 16384 AND ev_action::text ~"
    " (SELECT ':relid (' || string_agg(oid::text, '|') || ') ' FROM pg_class"
    "  WHERE relnamespace = 'pg_catalog'::regnamespace AND relname IN ('pg_statistic',"
    "   'pg_statistic_ext_data', 'pg_stats', 'pg_stats_ext', 'pg_stats_ext_exprs'))";

static const char *text_or_null(const PGresult *rows, int row, int column)
{
    return PQgetisnull(rows, row, column) ? NULL : PQgetvalue(rows, row, column);
}

static void add_relation(json_t *relations, const PGresult *rows, int row)
{
    json_t *relation = json_pack("{s{}}", "columns");
    field_set_text(relation, "schema", PQgetvalue(rows, row, R_SCHEMA));
    field_set_text(relation, "name", PQgetvalue(rows, row, R_NAME));
    field_set_text(relation, "sql_name", PQgetvalue(rows, row, R_SQL_NAME));
    field_set_text(relation, "kind", PQgetvalue(rows, row, R_KIND));
    field_set_text(relation, "comment", text_or_null(rows, row, R_COMMENT));
    int64_t estimate = strtoll(PQgetvalue(rows, row, R_ROWS), NULL, 10);
    if (estimate > 0)
        field_set_integer(relation, "row_count", estimate);
    field_set_flag(relation, "hidden", !postgres_flag(rows, row, R_LISTED));
    json_object_set_new(relations, PQgetvalue(rows, row, R_OID), relation);
}

static void add_column(json_t *relations, const PGresult *rows, int row, access_rules *rules)
{
    json_t *relation = field(relations, PQgetvalue(rows, row, C_OID));
    if (!relation)
        return;
    column_path path = {field_text(relation, "schema"), field_text(relation, "name"),
                        PQgetvalue(rows, row, C_NAME)};
    json_t *column = json_object();
    field_set_text(column, "sql_name", PQgetvalue(rows, row, C_SQL_NAME));
    field_set_text(column, "type", PQgetvalue(rows, row, C_TYPE));
    field_set_text(column, "category", PQgetvalue(rows, row, C_CATEGORY));
    field_set_text(column, "comment", text_or_null(rows, row, C_COMMENT));
    field_set_flag(column, "nullable", !postgres_flag(rows, row, C_NOT_NULL));
    field_set_flag(column, "readable", postgres_flag(rows, row, C_READABLE));
    field_set_flag(column, "visible", access_shows(rules, path));
    field_set_flag(column, "denied", access_denies(rules, path));
    grant_votes votes = access_votes(rules, path);
    if (votes.allowing || votes.denying) {
        field_set_integer(column, "allowing", votes.allowing);
        field_set_integer(column, "denying", votes.denying);
    }
    if (!PQgetisnull(rows, row, C_ENUM))
        json_object_set_new(column, "enum", json_loads(PQgetvalue(rows, row, C_ENUM), 0, NULL));
    json_object_set_new(field(relation, "columns"), path.column, column);
}

/* Gives whether that is news. */
static bool deny(json_t *column)
{
    if (!column || field_flag(column, "denied"))
        return false;
    field_set_flag(column, "denied", true);
    field_set_flag(column, "visible", false);
    return true;
}

static bool deny_whole(json_t *relation)
{
    bool news = false;
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column)
        news |= deny(column);
    return news;
}

/* Two grants that each deny the column in one of the tables must not add up to showing it. */
static void share_votes(const json_t *from, json_t *to)
{
    grant_votes votes = {
        (uint32_t)field_integer(to, "allowing", 0),
        (uint32_t)(field_integer(to, "denying", 0) | field_integer(from, "denying", 0))};
    if (!to || !votes.denying)
        return;
    field_set_integer(to, "denying", votes.denying);
    if (votes_deny(votes))
        deny(to);
}

/* A parent shows its children's rows, so what is denied in one is denied in the other. */
static void share_denials(json_t *from, json_t *to)
{
    const char *name;
    json_t *column;
    json_object_foreach (field(from, "columns"), name, column) {
        if (field_flag(column, "denied"))
            deny(field(field(to, "columns"), name));
        share_votes(column, field(field(to, "columns"), name));
    }
}

/* `name` is NULL when only the relation's rows are counted. */
static bool reads_denied(const json_t *relation, const char *name, bool whole_rows)
{
    if (name && !whole_rows)
        return field_flag(field(field(relation, "columns"), name), "denied");
    size_t denied = 0;
    const char *each;
    json_t *column;
    json_object_foreach (field(relation, "columns"), each, column)
        denied += field_flag(column, "denied");
    return denied > 0 && (whole_rows || denied == json_object_size(field(relation, "columns")));
}

static bool deny_views(json_t *relations, const PGresult *reads)
{
    bool spread = false;
    for (int row = 0; row < PQntuples(reads); row++) {
        if (!reads_denied(field(relations, PQgetvalue(reads, row, V_READ)),
                          text_or_null(reads, row, V_COLUMN),
                          postgres_flag(reads, row, V_WHOLE_ROWS)))
            continue;
        spread |= deny_whole(field(relations, PQgetvalue(reads, row, V_VIEW)));
    }
    return spread;
}

static bool deny_statistics_views(postgres_link *link, source_call *call, json_t *relations,
                                  failure *why)
{
    AUTO_RESULT PGresult *views = postgres_link_ask(link, call, statistics_views_sql, why);
    for (int row = 0; row < PQntuples(views); row++)
        deny_whole(field(relations, PQgetvalue(views, row, 0)));
    return views != NULL;
}

static bool spread_denials(postgres_link *link, source_call *call, const access_rules *rules,
                           json_t *relations, failure *why)
{
    AUTO_RESULT PGresult *lines = postgres_link_ask(link, call, ancestors_sql, why);
    AUTO_RESULT PGresult *reads = lines ? postgres_link_ask(link, call, view_reads_sql, why) : NULL;
    bool hides_values = access_has_deny_list(rules) || link->config->options->grants;
    if (!reads || (hides_values && !deny_statistics_views(link, call, relations, why)))
        return false;
    for (int row = 0; row < PQntuples(lines); row++)
        share_denials(field(relations, PQgetvalue(lines, row, 1)),
                      field(relations, PQgetvalue(lines, row, 0)));
    for (int row = 0; row < PQntuples(lines); row++)
        share_denials(field(relations, PQgetvalue(lines, row, 0)),
                      field(relations, PQgetvalue(lines, row, 1)));
    while (deny_views(relations, reads))
        continue;
    return true;
}

static void settle_visibility(json_t *relation)
{
    bool any_usable = false;
    bool any_hidden = false;
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column) {
        any_usable |= field_flag(column, "visible") && field_flag(column, "readable");
        any_hidden |= !field_flag(column, "visible");
    }
    field_set_flag(relation, "partial", any_hidden);
    if (!any_usable)
        field_set_flag(relation, "hidden", true);
}

bool postgres_is_restricted(const postgres_link *link, const access_rules *rules)
{
    return access_restricts(rules) || link->config->options->grants;
}

json_t *postgres_read_relations(postgres_link *link, source_call *call, access_rules *rules,
                                failure *why)
{
    AUTO_RESULT PGresult *listed = postgres_link_ask(link, call, relations_sql, why);
    AUTO_RESULT PGresult *columns = listed ? postgres_link_ask(link, call, columns_sql, why) : NULL;
    if (!columns)
        return NULL;
    json_auto_t *relations = json_object();
    for (int row = 0; row < PQntuples(listed); row++)
        add_relation(relations, listed, row);
    for (int row = 0; row < PQntuples(columns); row++)
        add_column(relations, columns, row, rules);
    if ((postgres_is_restricted(link, rules) &&
         !spread_denials(link, call, rules, relations, why)) ||
        !postgres_mark_row_security(link, call, relations, why))
        return NULL;
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation)
        settle_visibility(relation);
    return json_incref(relations);
}
