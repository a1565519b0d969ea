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

/* Also leaves the entry in the relation, as `entry`. */
static void add_table(json_t *catalog, json_t *relation)
{
    const char *schema = field_text(relation, "schema");
    AUTO_FREE char *qualified = text_format("%s.%s", schema, field_text(relation, "name"));
    json_t *entry = catalog_add_table(
        catalog, text_equal(schema, "public") ? field_text(relation, "name") : qualified,
        field_text(relation, "sql_name"), field_text(relation, "kind"));
    fields_copy(entry, relation, (const char *const[]){"comment", "row_count", NULL});
    const char *name;
    json_t *column;
    json_object_foreach (field(relation, "columns"), name, column) {
        if (!is_usable(column))
            continue;
        json_t *added = catalog_add_column(entry, name, field_text(column, "sql_name"),
                                           field_text(column, "type"));
        fields_copy(added, column, (const char *const[]){"nullable", "comment", "enum", NULL});
    }
    field_set(relation, "entry", entry);
}

/* A new array of the names in a cell, or NULL if the catalog lacks any of those columns. */
static json_t *usable_columns(const json_t *relation, const char *names_json)
{
    json_auto_t *names = field(relation, "entry") ? json_loads(names_json, 0, NULL) : NULL;
    size_t index;
    json_t *name;
    json_array_foreach (names, index, name) {
        if (!is_usable(field(field(relation, "columns"), json_string_value(name))))
            return NULL;
    }
    return json_incref(names);
}

static void add_key(json_t *relations, const PGresult *rows, int row)
{
    json_t *relation = field(relations, PQgetvalue(rows, row, K_TABLE));
    json_t *parent = field(relations, PQgetvalue(rows, row, K_PARENT));
    json_auto_t *columns = usable_columns(relation, PQgetvalue(rows, row, K_COLUMNS));
    json_auto_t *references = usable_columns(parent, PQgetvalue(rows, row, K_REFERENCES));
    if (columns && postgres_flag(rows, row, K_IS_PRIMARY)) {
        field_set(field(relation, "entry"), "primary_key", columns);
    } else if (columns && references) {
        catalog_add_foreign_key(field(relation, "entry"), columns,
                                field_text(field(parent, "entry"), "name"), references);
    }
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
static void estimate_rows(sampler *self, source_call *call, json_t *entry)
{
    failure ignored;
    AUTO_FREE char *sql =
        text_format("EXPLAIN (FORMAT JSON) SELECT FROM %s", field_text(entry, "sql_name"));
    double estimate = 0;
    postgres_link_run(self->link, call, self->search_path, sql, read_estimate, &estimate, &ignored);
    if (estimate >= (double)self->row_count)
        field_set_integer(entry, "row_count", (int64_t)estimate);
}

static bool read_sample(sampler *self, source_call *call, const json_t *relation, failure *why)
{
    json_t *entry = field(relation, "entry");
    bool is_stored = !text_equal(field_text(entry, "kind"), "view");
    self->sample = profile_new(entry);
    self->row_count = 0;
    self->reached_end = false;
    AUTO_BUFFER buffer sql = {0};
    append_sampled_columns(self, relation, &sql);
    buffer_printf(&sql, " FROM %s", field_text(entry, "sql_name"));
    /* A large table's first pages are only its oldest rows. */
    double share = (double)self->most_rows / field_number(entry, "row_count", 1);
    bool scattered = is_stored && self->most_rows >= 1000 && share < 0.5;
    if (scattered)
        buffer_printf(&sql, " TABLESAMPLE SYSTEM (%.9f) REPEATABLE (0)", 100 * share);
    buffer_printf(&sql, " LIMIT %lld", (long long)self->most_rows);

    bool read =
        postgres_link_run(self->link, call, self->search_path, sql.data, add_sample_row, self, why);
    bool whole = self->reached_end && !scattered && self->row_count < self->most_rows;
    if (read && !whole && is_stored && !field(entry, "row_count"))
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

static bool sample_tables(sampler *self, source_call *call, json_t *relations, json_t *catalog,
                          failure *why)
{
    size_t index = 0;
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        if (!field(relation, "entry"))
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
        if (tried && !read_sample(self, &limited, relation, why) && is_broken(self->link))
            catalog_drop_table(catalog, index, why->message, call->warnings);
        else
            index++;
        if (limited.unreachable) {
            call->unreachable = true;
            return false;
        }
    }
    return true;
}

bool postgres_fill_catalog(postgres_link *link, source_call *call, json_t *relations,
                           json_t *catalog, failure *why)
{
    const char *oid;
    json_t *relation;
    json_object_foreach (relations, oid, relation) {
        if (!field_flag(relation, "hidden"))
            add_table(catalog, relation);
    }
    AUTO_RESULT PGresult *keys = postgres_link_ask(link, call, keys_sql, why);
    if (!keys)
        return false;
    for (int row = 0; row < PQntuples(keys); row++)
        add_key(relations, keys, row);

    sampler reader = {.link = link,
                      .search_path = field(field(catalog, "guard"), "search_path"),
                      .most_rows = options_sample_rows(link->config->options),
                      .budget_bytes = PROFILE_CATALOG_BYTES};
    bool sampled = sample_tables(&reader, call, relations, catalog, why);
    buffer_release(&reader.scratch);
    return sampled;
}
