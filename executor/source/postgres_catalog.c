/* A PostgreSQL source's catalog: its visible tables, their keys, and samples of their rows. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/profile/json_paths.h"
#include "executor/profile/profile.h"
#include "executor/source/catalog.h"
#include "executor/source/postgres_declared.h"
#include "executor/source/postgres_schema.h"
#include "executor/source/postgres_values.h"
#include "executor/source/survey.h"
#include <string.h>

#define NAMES_IN_ORDER(relation, numbers)                                                          \
    " (SELECT json_agg(attname ORDER BY place) FROM unnest(" numbers ") WITH ORDINALITY"           \
    "  AS part (number, place) JOIN pg_attribute ON attrelid = " relation " AND attnum = number)"

/* The copies of a key that partitions get have a parent, and are left out. */
enum { K_TABLE, K_IS_PRIMARY, K_PARENT, K_COLUMNS, K_REFERENCES };
static const char keys_sql[] = "SELECT conrelid, contype = 'p', confrelid," NAMES_IN_ORDER(
    "conrelid",
    "conkey") "," NAMES_IN_ORDER("confrelid",
                                 "confkey") " FROM pg_constraint WHERE contype IN ('p', 'f') AND "
                                            "conparentid = 0 AND conrelid >= 16384"
                                            " ORDER BY conrelid, conkey, conname";

static bool is_usable(const json_t *column)
{
    return field_flag(column, "visible") && field_flag(column, "readable");
}

static void add_texts(text_list *out, const json_t *texts)
{
    for (size_t i = 0; i < json_array_size(texts); i++)
        text_list_add(out, json_string_value(json_array_get(texts, i)));
}

/* Also notes the table's place in the relation, as `place`. */
static void add_table(source_catalog *catalog, json_t *relation)
{
    field_set_integer(relation, "place", (int64_t)catalog->tables.count);
    AUTO_FREE char *table_name = postgres_catalog_name(relation);
    catalog_table *entry = catalog_add_table(catalog, table_name, field_text(relation, "sql_name"),
                                             field_text(relation, "kind"));
    const char *bare = field_flag(relation, "bare") ? field_text(relation, "name") : "";
    entry->bare_name = text_equal(bare, entry->name) ? NULL : text_copy(bare);
    entry->comment = text_copy(field_text(relation, "comment"));
    entry->row_count = field_integer(relation, "row_count", COUNT_UNKNOWN);
    entry->is_estimate = entry->row_count != COUNT_UNKNOWN;
    entry->has_row_security = field_flag(relation, "row_security");
    entry->by_person = field_flag(relation, "by_person");
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column) {
        if (!is_usable(column))
            continue;
        catalog_column *added = catalog_add_column(entry, name, field_text(column, "sql_name"),
                                                   field_text(column, "type"));
        added->nullable = field_flag(column, "nullable");
        added->comment = text_copy(field_text(column, "comment"));
        add_texts(&added->labels, field(column, "enum"));
    }
}

/* Reads the names in a cell. False unless `entry`, which may be NULL, has all those columns. */
static bool read_columns(const catalog_table *entry, const char *names_json, text_list *out)
{
    json_auto_t *names = entry ? json_loads(names_json, 0, NULL) : NULL;
    add_texts(out, names);
    for (size_t i = 0; i < out->count; i++)
        if (!catalog_find_column(entry, out->items[i]))
            return false;
    return out->count > 0;
}

static void add_key(source_catalog *catalog, const json_t *relations, const PGresult *rows, int row)
{
    catalog_table *entry =
        postgres_entry_of(catalog, field(relations, PQgetvalue(rows, row, K_TABLE)));
    catalog_table *parent =
        postgres_entry_of(catalog, field(relations, PQgetvalue(rows, row, K_PARENT)));
    AUTO_TEXTS text_list columns = {0};
    AUTO_TEXTS text_list references = {0};
    if (!read_columns(entry, PQgetvalue(rows, row, K_COLUMNS), &columns))
        return;
    if (postgres_flag(rows, row, K_IS_PRIMARY))
        text_list_copy(&entry->primary_key, &columns);
    else if (read_columns(parent, PQgetvalue(rows, row, K_REFERENCES), &references))
        catalog_add_foreign_key(entry, &columns, parent->name, &references);
}

typedef struct {
    postgres_link *link;
    const json_t *search_path;
    json_t *relations; /* the visible ones, by sql_name */

    survey_sink *sink; /* of the statement under way */
    void *context;
    bool reached_end;
    buffer scratch;
} sampler;

static bool pass_row(void *context, const PGresult *row)
{
    sampler *self = context;
    self->reached_end = PQntuples(row) == 0;
    bool wants_more = true;
    for (int i = 0; !self->reached_end && i < PQnfields(row); i++) {
        column_type type = postgres_column_type(PQftype(row, i), NULL);
        wants_more =
            self->sink(self->context, (size_t)i, postgres_cell(row, i, type, &self->scratch));
    }
    return wants_more;
}

static survey_outcome read_rows(void *session, source_call *call, const char *sql,
                                survey_sink *sink, void *context, failure *why)
{
    /* A table that is only slow or locked stays in the catalog, with what was read of it. So does
     * one that has just lost a column to a migration (42703), until a query meets the change. */
    static const char *const passing[] = {"", "57014", "55P03", "40001", "40P01", "42703", NULL};
    sampler *self = session;
    self->sink = sink;
    self->context = context;
    self->reached_end = false;
    if (postgres_link_run(self->link, call, self->search_path, sql, pass_row, self, why))
        return self->reached_end ? SURVEY_ENDED : SURVEY_CUT;
    if (why->cause == CAUSE_UNREACHABLE || why->cause == CAUSE_AUTHENTICATION)
        return SURVEY_LOST;
    return text_in(self->link->sqlstate, passing) ? SURVEY_CUT : SURVEY_BROKEN;
}

/* Numbers, dates and booleans come as they are. Anything else may be huge, and is cut by the
 * server: later if it begins with { or [, as JSON does. */
static bool append_column(void *session, const catalog_table *entry, const catalog_column *column,
                          buffer *sql)
{
    const json_t *relation = field(((sampler *)session)->relations, entry->sql_name);
    const char *category = field_text(field(field(relation, "columns"), column->name), "category");
    const char *spelt = column->sql_name;
    if (text_equal(category, "bytes"))
        buffer_printf(sql, "pg_catalog.substr(%s, 1, %d)", spelt, PROFILE_VALUE_MAX_BYTES);
    else if (strchr("NDB", *category))
        buffer_append_text(sql, spelt);
    else if (*category == 'S')
        buffer_printf(
            sql,
            "pg_catalog.left(%s::text, CASE pg_catalog.ascii(pg_catalog.substr(%s::text, 1, 1))"
            " WHEN %d THEN %d WHEN %d THEN %d ELSE %d END)",
            spelt, spelt, '{', JSON_DOCUMENT_MAX_BYTES + 1, '[', JSON_DOCUMENT_MAX_BYTES + 1,
            PROFILE_VALUE_MAX_BYTES + 1);
    else
        buffer_printf(sql, "pg_catalog.left(%s::text, %d)", spelt,
                      (*category == 'U' ? JSON_DOCUMENT_MAX_BYTES : PROFILE_VALUE_MAX_BYTES) + 1);
    return *category == 'S';
}

static void append_spread(buffer *sql, double share)
{
    buffer_printf(sql, " TABLESAMPLE SYSTEM (%.9f) REPEATABLE (0)", 100 * share);
}

static bool read_estimate(void *context, const PGresult *row)
{
    json_auto_t *plans = PQntuples(row) > 0 ? json_loads(PQgetvalue(row, 0, 0), 0, NULL) : NULL;
    if (plans)
        *(double *)context = field_number(field(json_array_get(plans, 0), "Plan"), "Plan Rows", 0);
    return true;
}

/* The planner's guess, for a table that has never been analysed. */
static void estimate_rows(void *session, source_call *call, catalog_table *entry)
{
    sampler *self = session;
    failure ignored;
    AUTO_FREE char *sql = text_format("EXPLAIN (FORMAT JSON) SELECT FROM %s", entry->sql_name);
    double estimate = 0;
    postgres_link_run(self->link, call, self->search_path, sql, read_estimate, &estimate, &ignored);
    entry->is_estimate = estimate > 0;
    entry->row_count = entry->is_estimate ? (int64_t)estimate : COUNT_UNKNOWN;
}

static const survey_driver surveyor = {
    .read = read_rows,
    .append_column = append_column,
    .append_spread = append_spread,
    .count_rows = estimate_rows,
};

bool postgres_fill_catalog(postgres_link *link, source_call *call, json_t *relations,
                           source_catalog *catalog, failure *why)
{
    const char *oid;
    json_t *relation;
    json_auto_t *by_name = json_object();
    json_object_foreach (relations, oid, relation) {
        if (field_flag(relation, "hidden"))
            continue;
        add_table(catalog, relation);
        field_set(by_name, postgres_entry_of(catalog, relation)->sql_name, relation);
    }
    AUTO_RESULT PGresult *keys = postgres_link_ask(link, call, keys_sql, why);
    if (!keys)
        return false;
    for (int row = 0; row < PQntuples(keys); row++)
        add_key(catalog, relations, keys, row);
    if (!postgres_read_declared(link, call, relations, catalog, why))
        return false;

    sampler reader = {link, field(catalog->guard, "search_path"), .relations = by_name};
    bool sampled = survey_catalog(&surveyor, &reader, link->config->options, call, catalog, why);
    buffer_release(&reader.scratch);
    return sampled;
}
