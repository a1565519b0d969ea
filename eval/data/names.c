#include "eval/data/names.h"
#include <strings.h>

const catalog_table *table_named(const source_catalog *catalog, const char *name)
{
    for (size_t index = 0; index < catalog->tables.count; index++)
        if (strcasecmp(catalog->tables.items[index].name, name) == 0)
            return &catalog->tables.items[index];
    return NULL;
}

const catalog_column *column_named(const catalog_table *within, const char *name)
{
    for (size_t index = 0; within && index < within->columns.count; index++)
        if (strcasecmp(within->columns.items[index].name, name) == 0)
            return &within->columns.items[index];
    return NULL;
}
