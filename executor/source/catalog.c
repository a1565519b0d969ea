#include "executor/source/catalog.h"
#include "common/failure.h"
#include "common/json.h"
#include <string.h>

static json_t *append_named(json_t *list, json_t *entry, const char *name, const char *sql_name)
{
    field_set_text(entry, "name", name);
    field_set_text(entry, "sql_name", sql_name);
    json_array_append_new(list, entry);
    return entry;
}

json_t *catalog_add_table(json_t *catalog, const char *name, const char *sql_name, const char *kind)
{
    json_t *added = json_pack("{snsnsssnsns[]s[]s[]}", "name", "sql_name", "kind", kind, "comment",
                              "row_count", "primary_key", "columns", "foreign_keys");
    return append_named(field(catalog, "tables"), added, name, sql_name);
}

json_t *catalog_add_column(json_t *entry, const char *name, const char *sql_name, const char *type)
{
    json_t *column =
        json_pack("{snsnsnsbsnsnsns[]s[]s[]}", "name", "sql_name", "type", "nullable", 1, "comment",
                  "null_count", "distinct_count", "samples", "values", "enum");
    field_set_text(column, "type", type);
    return append_named(field(entry, "columns"), column, name, sql_name);
}

void catalog_add_foreign_key(json_t *entry, json_t *columns, const char *referenced_table,
                             json_t *references)
{
    json_auto_t *key = json_pack("{sOsnsO}", "columns", columns, "table", "references", references);
    field_set_text(key, "table", referenced_table);
    json_t *keys = field(entry, "foreign_keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        if (json_equal(json_array_get(keys, i), key))
            return;
    }
    json_array_append(keys, key);
}

void catalog_list_add(json_t *entry, const char *list, const char *text)
{
    json_array_append_new(field(entry, list), json_text(text, strlen(text)));
}

json_t *catalog_skip_notice(const char *name, const char *reason)
{
    return notice_new("table_skipped", "%s is left out, because it cannot be read: %s", name,
                      reason);
}

void catalog_drop_table(json_t *catalog, size_t index, const char *reason, json_t *warnings)
{
    json_t *tables = field(catalog, "tables");
    const json_t *name = field(json_array_get(tables, index), "name");
    json_array_append_new(warnings, catalog_skip_notice(json_string_value(name), reason));
    for (size_t i = 0; i < json_array_size(tables); i++) {
        json_t *keys = field(json_array_get(tables, i), "foreign_keys");
        for (size_t key = json_array_size(keys); key-- > 0;) {
            if (json_equal(field(json_array_get(keys, key), "table"), name))
                json_array_remove(keys, key);
        }
    }
    json_array_remove(tables, index);
}
