#include "executor/source/postgres_declared.h"
#include "common/json.h"
#include "common/text.h"
#include "executor/profile/ddl.h"
#include "executor/profile/declared.h"
#include "executor/source/survey.h"

/* One row of an answer, whose first cell is the OID of a relation that the catalog has. */
typedef struct {
    const json_t *relations;
    catalog_table *entry;
    const PGresult *rows;
    int row;
} fact;

static const char *cell_at(fact self, int column)
{
    return PQgetisnull(self.rows, self.row, column) ? NULL
                                                    : PQgetvalue(self.rows, self.row, column);
}

char *postgres_catalog_name(const json_t *relation)
{
    const char *schema = field_text(relation, "schema");
    const char *name = field_text(relation, "name");
    return text_equal(schema, "public") ? text_copy(name) : text_format("%s.%s", schema, name);
}

catalog_table *postgres_entry_of(const source_catalog *catalog, const json_t *relation)
{
    int64_t place = field_integer(relation, "place", -1);
    return place < 0 ? NULL : &catalog->tables.items[place];
}

/* A parent's index does not cover the tables that inherit from it. */
static const char unique_sql[] =
    "SELECT indrelid, (SELECT json_agg(attname ORDER BY attnum) FROM pg_attribute"
    "  WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]))"
    " FROM pg_index JOIN pg_class c ON c.oid = indrelid"
    " WHERE indisunique AND indisvalid AND NOT indisprimary AND indpred IS NULL"
    "  AND indexprs IS NULL AND indrelid >= 16384 AND (relkind = 'p' OR NOT relhassubclass)"
    " ORDER BY indexrelid";

static void add_unique(fact self)
{
    json_auto_t *names = json_loads(PQgetvalue(self.rows, self.row, 1), 0, NULL);
    AUTO_TEXTS text_list columns = {0};
    for (size_t i = 0; i < json_array_size(names); i++)
        text_list_add(&columns, json_string_value(json_array_get(names, i)));
    declared_add_unique(self.entry, &columns);
}

static const char schema_comments_sql[] =
    "SELECT c.oid, description FROM pg_class c JOIN pg_description"
    "  ON objoid = relnamespace AND classoid = 'pg_namespace'::regclass"
    " WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f')"
    "  AND description <> 'standard public schema'";

static void add_schema_comment(fact self)
{
    self.entry->schema_comment = text_copy(cell_at(self, 1));
}

/* PostgreSQL records no column for a use of a whole row, which counts as reading every column. */
static const char reads_sql[] =
    "WITH rules AS MATERIALIZED (SELECT oid, ev_class, ev_action::text ~ ':varattno 0 ' AS whole"
    "  FROM pg_rewrite WHERE ev_type = '1' AND oid >= 16384)"
    " SELECT DISTINCT r.ev_class, d.refobjid, a.attname FROM rules r"
    " JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid"
    "  AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class"
    " LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND NOT a.attisdropped"
    "  AND (a.attnum = d.refobjsubid OR (r.whole AND a.attnum > 0)) ORDER BY 1, 2, 3";

static void add_read(fact self)
{
    const json_t *read = field(self.relations, cell_at(self, 1));
    AUTO_FREE char *name = read ? postgres_catalog_name(read) : text_copy("pg_catalog");
    declared_add_read(self.entry, name, cell_at(self, 2));
}

static const char checks_sql[] =
    "SELECT conrelid, attname, attname::text, pg_get_expr(conbin, conrelid, true), c.oid"
    " FROM pg_constraint c JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]"
    " WHERE contype = 'c' AND convalidated AND cardinality(conkey) = 1 AND conrelid >= 16384"
    " UNION ALL SELECT attrelid, attname, 'VALUE', pg_get_expr(conbin, 0, true), c.oid"
    " FROM pg_constraint c JOIN pg_attribute ON atttypid = contypid"
    " WHERE contype = 'c' AND convalidated AND contypid >= 16384 ORDER BY 5";

static void add_check(fact self)
{
    catalog_column *column = catalog_find_column(self.entry, cell_at(self, 1));
    if (column && cell_at(self, 3))
        declared_add_check(column, cell_at(self, 2), cell_at(self, 3));
}

static const char definitions_sql[] =
    "SELECT oid, pg_get_viewdef(oid, true), (SELECT json_agg(DISTINCT refobjid::text)"
    "  FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid"
    "  WHERE ev_class = c.oid AND refclassid = 'pg_class'::regclass)"
    " FROM pg_class c WHERE relkind IN ('v', 'm') AND oid >= 16384";

/* The server may write out all of a table's columns in an alias, also those that no one reads. */
static bool names_hidden_column(const char *definition, const json_t *relation)
{
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column)
        if (!(field_flag(column, "visible") && field_flag(column, "readable")) &&
            ddl_mentions(definition, name))
            return true;
    return false;
}

static void add_definition(fact self)
{
    const char *definition = cell_at(self, 1);
    json_auto_t *oids = json_loads(PQgetvalue(self.rows, self.row, 2), 0, NULL);
    for (size_t i = 0; definition && i < json_array_size(oids); i++)
        if (names_hidden_column(definition,
                                field(self.relations, json_string_value(json_array_get(oids, i)))))
            return;
    if (definition)
        declared_set_definition(self.entry, definition);
}

static const struct {
    const char *sql;
    void (*add)(fact self);
    /* Writing SQL out takes a lock on each table that it names, which a migration may hold. */
    const char *may_wait_for;
} questions[] = {
    {unique_sql, add_unique, NULL},
    {schema_comments_sql, add_schema_comment, NULL},
    {reads_sql, add_read, NULL},
    {checks_sql, add_check, "CHECK constraints"},
    {definitions_sql, add_definition, "views' definitions"},
};

bool postgres_read_declared(postgres_link *link, source_call *call, const json_t *relations,
                            source_catalog *catalog, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        const char *optional = questions[i].may_wait_for;
        source_call limited = survey_statement_call(call, link->config->options);
        AUTO_RESULT PGresult *rows =
            postgres_link_ask(link, optional ? &limited : call, questions[i].sql, why);
        if (!rows && !optional)
            return false;
        if (!rows)
            json_array_append_new(call->warnings,
                                  notice_new("profile_incomplete", "the %s could not be read: %s",
                                             optional, why->message));
        for (int row = 0; row < PQntuples(rows); row++) {
            catalog_table *entry =
                postgres_entry_of(catalog, field(relations, PQgetvalue(rows, row, 0)));
            if (entry)
                questions[i].add((fact){relations, entry, rows, row});
        }
    }
    return true;
}
