/* A PostgreSQL source's catalog: its visible tables, their keys, and samples of their rows. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/catalog.h"
#include "executor/source/options.h"
#include "executor/source/postgres_schema.h"
#include "executor/source/postgres_values.h"
#include "executor/source/profile.h"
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
    const char *schema = field_text(relation, "schema");
    AUTO_FREE char *qualified = text_format("%s.%s", schema, field_text(relation, "name"));
    catalog_table *entry = catalog_add_table(
        catalog, text_equal(schema, "public") ? field_text(relation, "name") : qualified,
        field_text(relation, "sql_name"), field_text(relation, "kind"));
    const char *bare = field_flag(relation, "bare") ? field_text(relation, "name") : "";
    entry->bare_name = text_equal(bare, entry->name) ? NULL : text_copy(bare);
    entry->comment = text_copy(field_text(relation, "comment"));
    entry->row_count = field_integer(relation, "row_count", COUNT_UNKNOWN);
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

/* NULL for a relation that the catalog leaves out. Places hold until a table is dropped. */
static catalog_table *entry_of(const source_catalog *catalog, const json_t *relation)
{
    int64_t place = field_integer(relation, "place", -1);
    return place < 0 ? NULL : &catalog->tables.items[place];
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
    catalog_table *entry = entry_of(catalog, field(relations, PQgetvalue(rows, row, K_TABLE)));
    catalog_table *parent = entry_of(catalog, field(relations, PQgetvalue(rows, row, K_PARENT)));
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
    int64_t most_rows;
    size_t budget_bytes;

    profile *sample; /* of the table being read */
    int64_t row_count;
    bool reached_end;
    buffer scratch;
} sampler;

static bool add_sample_row(void *context, const PGresult *row)
{
    sampler *self = context;
    self->reached_end = PQntuples(row) == 0;
    for (int i = 0; !self->reached_end && i < PQnfields(row); i++) {
        column_type type = postgres_column_type(PQftype(row, i), NULL);
        profile_add(self->sample, (size_t)i, postgres_cell(row, i, type, &self->scratch));
    }
    self->row_count += !self->reached_end;
    return !profile_is_full(self->sample);
}

/* Numbers, dates and booleans come as they are. Anything else may be huge, and is cut by the
 * server. */
static void append_sampled_columns(sampler *self, const json_t *relation, buffer *sql)
{
    size_t index = 0;
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column) {
        if (!is_usable(column))
            continue;
        const char *category = field_text(column, "category");
        const char *spelt = field_text(column, "sql_name");
        buffer_append_text(sql, index ? ", " : "SELECT ");
        if (text_equal(category, "bytes"))
            buffer_printf(sql, "pg_catalog.substr(%s, 1, %d)", spelt, PROFILE_VALUE_MAX_BYTES);
        else if (strchr("NDB", *category))
            buffer_append_text(sql, spelt);
        else
            buffer_printf(sql, "pg_catalog.left(%s::text, %d)", spelt, PROFILE_VALUE_MAX_BYTES + 1);
        if (*category != 'S')
            profile_skip_values(self->sample, index);
        index++;
    }
}

static bool read_estimate(void *context, const PGresult *row)
{
    json_auto_t *plans = PQntuples(row) > 0 ? json_loads(PQgetvalue(row, 0, 0), 0, NULL) : NULL;
    if (plans)
        *(double *)context = field_number(field(json_array_get(plans, 0), "Plan"), "Plan Rows", 0);
    return true;
}

/* The planner's guess, for a table that has never been analysed. */
static void estimate_rows(sampler *self, source_call *call, catalog_table *entry)
{
    failure ignored;
    AUTO_FREE char *sql = text_format("EXPLAIN (FORMAT JSON) SELECT FROM %s", entry->sql_name);
    double estimate = 0;
    postgres_link_run(self->link, call, self->search_path, sql, read_estimate, &estimate, &ignored);
    if (estimate >= (double)self->row_count)
        entry->row_count = (int64_t)estimate;
}

static bool read_sample(sampler *self, source_call *call, const json_t *relation,
                        catalog_table *entry, failure *why)
{
    bool is_stored = !text_equal(entry->kind, "view");
    self->sample = profile_new(entry);
    self->row_count = 0;
    self->reached_end = false;
    AUTO_BUFFER buffer sql = {0};
    append_sampled_columns(self, relation, &sql);
    buffer_printf(&sql, " FROM %s", entry->sql_name);
    /* A large table's first pages are only its oldest rows. */
    double share = entry->row_count > 0 ? (double)self->most_rows / (double)entry->row_count : 1;
    bool scattered = is_stored && self->most_rows >= 1000 && share < 0.5;
    if (scattered)
        buffer_printf(&sql, " TABLESAMPLE SYSTEM (%.9f) REPEATABLE (0)", 100 * share);
    buffer_printf(&sql, " LIMIT %lld", (long long)self->most_rows);

    bool read =
        postgres_link_run(self->link, call, self->search_path, sql.data, add_sample_row, self, why);
    bool whole = self->reached_end && !scattered && self->row_count < self->most_rows;
    if (read && !whole && is_stored && entry->row_count == COUNT_UNKNOWN)
        estimate_rows(self, call, entry);
    profile_finish(&self->sample, whole, &self->budget_bytes);
    return read;
}

/* A table that is only slow or locked stays in the catalog, with what was read of it. So does one
 * that has just lost a column to a migration (42703), until a query meets the change. */
static bool is_broken(const postgres_link *link)
{
    static const char *const passing[] = {"", "57014", "55P03", "40001", "40P01", "42703", NULL};
    return !text_in(link->sqlstate, passing);
}

static bool sample_tables(sampler *self, source_call *call, json_t *relations,
                          source_catalog *catalog, failure *why)
{
    size_t index = 0;
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        if (!field(relation, "place"))
            continue;
        if (!call_may_continue(call, why))
            return false;
        if (!profile_has_time(call))
            break;
        /* A foreign table would reach another server. With no rows to sample, a view is still
         * tried, since its owner may have lost the right to what it reads. */
        const char *kind = field_text(relation, "kind");
        bool tried =
            self->most_rows > 0 ? !text_equal(kind, "foreign table") : text_equal(kind, "view");
        source_call limited = profile_table_call(call, self->link->config->options);
        bool failed =
            tried && !read_sample(self, &limited, relation, &catalog->tables.items[index], why);
        if (failed && (why->cause == CAUSE_UNREACHABLE || why->cause == CAUSE_AUTHENTICATION))
            return false;
        if (failed && is_broken(self->link))
            catalog_drop_table(catalog, index, why->message, call->warnings);
        else
            index++;
    }
    return true;
}

bool postgres_fill_catalog(postgres_link *link, source_call *call, json_t *relations,
                           source_catalog *catalog, failure *why)
{
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation)
        if (!field_flag(relation, "hidden"))
            add_table(catalog, relation);
    AUTO_RESULT PGresult *keys = postgres_link_ask(link, call, keys_sql, why);
    if (!keys)
        return false;
    for (int row = 0; row < PQntuples(keys); row++)
        add_key(catalog, relations, keys, row);

    sampler reader = {.link = link,
                      .search_path = field(catalog->guard, "search_path"),
                      .most_rows = options_sample_rows(link->config->options),
                      .budget_bytes = PROFILE_CATALOG_BYTES};
    bool sampled = sample_tables(&reader, call, relations, catalog, why);
    buffer_release(&reader.scratch);
    return sampled;
}
