#include "executor/source/postgres_row_security.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/source/survey.h"

#define MESSAGE "row-level security lets this role see no row of %s, so answers treat it as empty"

/* A rule is a policy or a view's query. The first gap takes a pattern for the trees of those that
 * may read who asks, and the second whether the database's own functions may. Whatever reads such a
 * relation varies too. Trees are matched because writing them out as SQL would wait for locks. */
enum { M_OID, M_IS_SECURED, M_IS_BYPASSED, M_BY_PERSON };
static const char marks_sql[] =
    "WITH RECURSIVE rules AS MATERIALIZED ("
    "  SELECT 'pg_policy'::regclass AS class, p.oid, polrelid AS relation, polqual::text AS tree"
    "   FROM pg_policy p JOIN pg_class c ON c.oid = polrelid"
    "   WHERE c.relrowsecurity AND polcmd IN ('r', '*')"
    "  UNION ALL SELECT 'pg_rewrite'::regclass, r.oid, ev_class, ev_action::text"
    "   FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class"
    "   WHERE c.relkind = 'v' AND c.oid >= 16384),"
    " needs AS MATERIALIZED (SELECT DISTINCT relation, refclassid, refobjid FROM rules"
    "  JOIN pg_depend ON classid = class AND objid = rules.oid),"
    " personal (oid) AS ("
    "  SELECT relation FROM rules WHERE tree ~ (%s)"
    "  UNION SELECT relation FROM needs"
    "   WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass) AND (%s)"
    "  UNION SELECT relation FROM needs JOIN personal ON refobjid = personal.oid"
    "   WHERE refclassid = 'pg_class'::regclass),"
    " secured (oid) AS (SELECT oid FROM pg_class WHERE relrowsecurity"
    "  UNION SELECT relation FROM needs JOIN secured ON refobjid = secured.oid"
    "   WHERE refclassid = 'pg_class'::regclass)"
    " SELECT oid, oid IN (TABLE secured), relrowsecurity AND NOT row_security_active(oid),"
    "  oid IN (TABLE personal)"
    " FROM pg_class WHERE oid IN (TABLE secured) OR oid IN (TABLE personal)";

/* Under a grant, whatever could read a setting is taken to read who asks. */
static const char any_setting_sql[] =
    "SELECT ':funcid (' || string_agg(oid::text, '|') || ') |:relid '"
    "  || 'pg_settings'::regclass::oid || ' ' FROM pg_proc WHERE oid < 16384"
    "  AND proname ~ '^(current_setting|pg_show_all_settings|ts_stat)$|_to_xml'";

/* Otherwise only what names askq's settings is, so that other databases keep their samples. A tree
 * holds text as the numbers of its bytes: these are `askq` and then `.` or `_`. */
static const char named_setting_sql[] = "' (97|65) (115|83) (107|75) (113|81) (46|95) '";
static const char naming_function_sql[] =
    "EXISTS (SELECT FROM pg_proc p WHERE oid >= 16384 AND (prosrc ~* 'askq[._]'"
    " OR to_jsonb(p) ->> 'prosqlbody' ~ ' 97 115 107 113 (46|95) '))";

bool postgres_mark_row_security(postgres_link *link, source_call *call, json_t *relations,
                                failure *why)
{
    bool is_granted = link->config->options->grants != NULL;
    AUTO_FREE char *sql = text_format(marks_sql, is_granted ? any_setting_sql : named_setting_sql,
                                      is_granted ? "true" : naming_function_sql);
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, call, sql, why);
    for (int row = 0; row < PQntuples(rows); row++) {
        json_t *relation = field(relations, PQgetvalue(rows, row, M_OID));
        if (relation && postgres_flag(rows, row, M_IS_BYPASSED)) {
            field_set_flag(relation, "bypassed", true);
        } else if (relation) {
            field_set_flag(relation, "row_security", postgres_flag(rows, row, M_IS_SECURED));
            field_set_flag(relation, "by_person", postgres_flag(rows, row, M_BY_PERSON));
            json_object_del(relation, "row_count");
        }
    }
    return rows != NULL;
}

void postgres_warn_of_bypass(json_t *relations, json_t *warnings)
{
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation)
        if (field_flag(relation, "bypassed") && !field_flag(relation, "hidden"))
            json_array_append_new(
                warnings, notice_new("row_security_bypassed",
                                     "this grant reads every row of %s: its policies do not bind a "
                                     "role that owns it, is a superuser or has BYPASSRLS",
                                     field_text(relation, "sql_name")));
}

enum { G_OID, G_SQL_NAME };
static const char guarded_sql[] =
    "SELECT c.oid, format('%I.%I', n.nspname, c.relname) FROM pg_class c"
    " JOIN pg_namespace n ON n.oid = c.relnamespace"
    " WHERE c.relrowsecurity AND row_security_active(c.oid) ORDER BY 2";

/* A policy may exist and still let nothing through, so the table itself is asked. */
static bool shows_no_row(postgres_link *link, const source_call *call, const char *sql_name)
{
    failure ignored;
    source_call limited = survey_statement_call(call, link->config->options);
    AUTO_FREE char *sql = text_format("SELECT 1 FROM %s LIMIT 1", sql_name);
    AUTO_RESULT PGresult *rows = postgres_link_ask(link, &limited, sql, &ignored);
    return rows && PQntuples(rows) == 0;
}

/* By the `sql_name` that the catalog gives them. */
static text_list find_tables(postgres_link *link, source_call *call, const json_t *relations)
{
    failure ignored;
    AUTO_RESULT PGresult *guarded = postgres_link_ask(link, call, guarded_sql, &ignored);
    text_list found = {0};
    for (int row = 0; row < PQntuples(guarded) && call_remaining_ms(call) > call->timeout_ms / 4;
         row++) {
        const json_t *relation = field(relations, PQgetvalue(guarded, row, G_OID));
        if (relation && !field_flag(relation, "hidden") && !field_flag(relation, "by_person") &&
            shows_no_row(link, call, PQgetvalue(guarded, row, G_SQL_NAME)))
            text_list_add(&found, field_text(relation, "sql_name"));
    }
    return found;
}

void postgres_note_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                source_catalog *catalog)
{
    AUTO_TEXTS text_list found = find_tables(link, call, relations);
    for (size_t i = 0; i < catalog->tables.count; i++) {
        catalog_table *each = &catalog->tables.items[i];
        each->rows_hidden = text_list_has(&found, each->sql_name);
        if (each->rows_hidden)
            json_array_append_new(call->warnings, notice_new("row_security", MESSAGE, each->name));
    }
}

void postgres_probe_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                 json_t *checks)
{
    AUTO_TEXTS text_list found = find_tables(link, call, relations);
    for (size_t i = 0; i < found.count; i++) {
        AUTO_FREE char *message = text_format(MESSAGE, found.items[i]);
        probe_add(checks, "row_security", "warning", message,
                  "Give the role a policy FOR SELECT on the table, or hide the table with --deny.");
    }
}
