#include "sql/names.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/dialect.h"
#include <string.h>
#include <strings.h>

const catalog_table *sql_table_named(const source_catalog *catalog, const char *name)
{
    const catalog_table *found = catalog_find_table(catalog, name);
    for (size_t i = 0; !found && i < catalog->tables.count; i++)
        if (strcasecmp(catalog->tables.items[i].name, name) == 0)
            found = &catalog->tables.items[i];
    return found;
}

const catalog_column *sql_column_named(const catalog_table *within, const char *name)
{
    if (!within)
        return NULL;
    const catalog_column *found = catalog_find_column(within, name);
    for (size_t i = 0; !found && i < within->columns.count; i++)
        if (strcasecmp(within->columns.items[i].name, name) == 0)
            found = &within->columns.items[i];
    return found;
}

const catalog_table *sql_table_in(const source_catalog *catalog, const char *schema,
                                  const char *name)
{
    const sql_dialect *language = sql_dialect_find(catalog->dialect);
    if (!language)
        return NULL;
    bool is_bare = !schema || sql_same_name(language, schema, language->default_schema);
    AUTO_FREE char *listed = is_bare ? text_copy(name) : text_format("%s.%s", schema, name);
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *table = &catalog->tables.items[i];
        if (sql_same_name(language, schema ? table->name : catalog_bare_name(table), listed))
            return table;
    }
    return NULL;
}

const char *sql_table_own_name(const catalog_table *table)
{
    const char *dot = strchr(table->name, '.');
    return dot ? dot + 1 : table->name;
}
