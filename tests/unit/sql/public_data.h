/* Spider's and BIRD's schemas as catalogs, and their gold queries. */
#pragma once
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/catalog.h"
#include "sql/edit.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* NULL where the data is absent. */
static inline json_t *public_file(const char *name)
{
    const char *folder = getenv("ASKQ_TEST_DATA");
    AUTO_FREE char *path = text_format("%s/%s", folder ? folder : "../shared/data", name);
    return json_load_file(path, 0, NULL);
}

/* BIRD's PostgreSQL dump quotes only the names that need it, so the others are in lower case. */
static inline char *public_name(const char *dialect, const json_t *written)
{
    char *name = text_copy(json_string_value(written));
    bool folds = text_equal(dialect, "postgres") && !strpbrk(name, " -(/%");
    for (char *at = name; folds && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

static inline char *public_sql_name(const char *name)
{
    return strpbrk(name, " -(/%") || isdigit((unsigned char)*name) ? sql_quote(name, '"')
                                                                   : text_copy(name);
}

static inline catalog_table *public_owner(const source_catalog *catalog, const json_t *schema,
                                          const json_t *number, char **name)
{
    const json_t *column =
        json_array_get(field(schema, "column_names_original"), (size_t)json_integer_value(number));
    *name = public_name(catalog->dialect, json_array_get(column, 1));
    return &catalog->tables.items[json_integer_value(json_array_get(column, 0))];
}

static inline void public_keys(const source_catalog *catalog, const json_t *schema)
{
    size_t i;
    json_t *item;
    char *name;
    json_array_foreach (field(schema, "primary_keys"), i, item) {
        for (size_t part = 0; part < (json_is_array(item) ? json_array_size(item) : 1); part++) {
            const json_t *number = json_is_array(item) ? json_array_get(item, part) : item;
            catalog_table *entry = public_owner(catalog, schema, number, &name);
            *LIST_ADD(&entry->primary_key) = name;
        }
    }
    json_array_foreach (field(schema, "foreign_keys"), i, item) {
        catalog_table *entry = public_owner(catalog, schema, json_array_get(item, 0), &name);
        catalog_key *key = LIST_ADD(&entry->foreign_keys);
        *LIST_ADD(&key->columns) = name;
        key->table = text_copy(public_owner(catalog, schema, json_array_get(item, 1), &name)->name);
        *LIST_ADD(&key->references) = name;
    }
}

/* `schemas` is a tables.json. The caller releases the result. */
static inline source_catalog public_catalog(const json_t *schemas, const char *database,
                                            const char *dialect)
{
    size_t i = 0;
    while (!text_equal(field_text(json_array_get(schemas, i), "db_id"), database))
        i++;
    const json_t *schema = json_array_get(schemas, i);
    source_catalog catalog = {.dialect = text_copy(dialect)};
    json_t *item;
    json_array_foreach (field(schema, "table_names_original"), i, item) {
        catalog_table *entry = LIST_ADD(&catalog.tables);
        entry->name = public_name(dialect, item);
        entry->sql_name = public_sql_name(entry->name);
        entry->row_count = COUNT_UNKNOWN;
    }
    json_array_foreach (field(schema, "column_names_original"), i, item) {
        json_int_t owner = json_integer_value(json_array_get(item, 0));
        if (owner < 0)
            continue;
        catalog_column *column = LIST_ADD(&catalog.tables.items[owner].columns);
        column->name = public_name(dialect, json_array_get(item, 1));
        column->sql_name = public_sql_name(column->name);
        column->type =
            text_copy(json_string_value(json_array_get(field(schema, "column_types"), i)));
        column->nullable = true;
        column->null_count = column->distinct_count = COUNT_UNKNOWN;
    }
    public_keys(&catalog, schema);
    return catalog;
}

static inline const char *public_query(const json_t *question)
{
    return field_text_or(question, "SQL", field_text(question, "query"));
}
