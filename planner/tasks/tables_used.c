#include "planner/tasks/tables_used.h"
#include "sql/query.h"
#include <ctype.h>
#include <string.h>

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-' ||
           character == '.' || (character & 0x80);
}

static bool mentions(const char *text, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = text; size > 0 && (at = strstr(at, name)); at++)
        if ((at == text || !is_in_name(at[-1])) && !is_in_name(at[size]))
            return true;
    return false;
}

static void add_once(text_list *names, const catalog_table *table)
{
    if (table && !text_list_has(names, table->name))
        text_list_add(names, table->name);
}

void tables_used_add(text_list *names, const char *text, const source_catalog *catalog)
{
    AUTO_QUERY sql_query *query = sql_resolve(text, catalog);
    for (size_t i = 0; query && i < query->sources.count; i++)
        add_once(names, query->sources.items[i]->table);
    /* In KQL and ES|QL, a table counts wherever its name stands. */
    for (size_t i = 0; text && !query && i < catalog->tables.count; i++)
        if (mentions(text, catalog->tables.items[i].name))
            add_once(names, &catalog->tables.items[i]);
}
