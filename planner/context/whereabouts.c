#include "planner/context/whereabouts.h"
#include <strings.h>

enum { OWNERS_SHOWN = 4 };

static const catalog_column *find_column(const catalog_table *table, const char *name)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (strcasecmp(table->columns.items[i].name, name) == 0)
            return &table->columns.items[i];
    return NULL;
}

static void append_column(buffer *out, const schema *database, const char *name, bool is_ambiguous)
{
    size_t owners = 0;
    for (size_t i = 0; i < database->table_count; i++) {
        const catalog_table *table = database->tables[i].entry;
        const catalog_column *column = find_column(table, name);
        if (!column)
            continue;
        if (owners++ == 0)
            buffer_printf(out, "The column %s is in ", column->sql_name);
        if (owners <= OWNERS_SHOWN)
            buffer_printf(out, "%s%s", owners > 1 ? " and " : "", table->sql_name);
    }
    if (owners > OWNERS_SHOWN)
        buffer_printf(out, " and %zu more", owners - OWNERS_SHOWN);
    if (owners == 0)
        buffer_printf(out, "No table has a column %s.", name);
    else if (is_ambiguous)
        buffer_append_text(out, ", so write its table before it.");
    else
        buffer_append_text(out, " only. To use it, select from that table or join it.");
}

void whereabouts_append(buffer *out, const schema *database, const failure *error)
{
    if (!error->name[0])
        return;
    const char *dot = strrchr(error->name, '.');
    if (error->cause == CAUSE_UNKNOWN_TABLE)
        buffer_printf(out, "There is no table %s.", error->name);
    else if (error->cause == CAUSE_UNKNOWN_COLUMN || error->cause == CAUSE_AMBIGUOUS_NAME)
        append_column(out, database, dot ? dot + 1 : error->name,
                      error->cause == CAUSE_AMBIGUOUS_NAME);
}
