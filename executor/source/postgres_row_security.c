#include "executor/source/postgres_row_security.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/source/survey.h"

#define MESSAGE "row-level security lets this role see no row of %s, so answers treat it as empty"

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
        if (relation && !field_flag(relation, "hidden") &&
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
