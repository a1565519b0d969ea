#include "planner/context/whereabouts.h"
#include "common/json.h"
#include <strings.h>

enum { OWNERS_SHOWN = 4 };

static const json_t *find_column(const schema_table *table, const char *name)
{
    const json_t *columns = field(table->entry, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (strcasecmp(field_text_or(json_array_get(columns, i), "name", ""), name) == 0)
            return json_array_get(columns, i);
    return NULL;
}

static void append_column(buffer *out, const schema *database, const char *name, bool is_ambiguous)
{
    size_t owners = 0;
    for (size_t i = 0; i < database->table_count && owners < OWNERS_SHOWN; i++) {
        const json_t *column = find_column(&database->tables[i], name);
        if (!column)
            continue;
        if (owners++ == 0)
            buffer_printf(out, "The column %s is in ", sql_name_of(column));
        buffer_printf(out, "%s%s", owners > 1 ? " and " : "", database->tables[i].sql_name);
    }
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
