#include "sql/mend/tables.h"
#include "sql/mend/near.h"
#include "sql/names.h"
#include <string.h>
#include <strings.h>

/* A schema that the catalog has was meant. One that it lacks was made up, as `dbo` or `public`. */
static bool is_in_other_schema(const mender *self, const catalog_table *table, const char *schema)
{
    if (!schema)
        return false;
    size_t size = strlen(schema);
    bool exists = false;
    for (size_t i = 0; i < self->catalog->tables.count; i++) {
        const catalog_table *other = &self->catalog->tables.items[i];
        bool is_in_it = strncasecmp(other->name, schema, size) == 0 && other->name[size] == '.';
        if (is_in_it && other == table)
            return false;
        exists |= is_in_it;
    }
    return exists;
}

static const catalog_table *nearest_table(const mender *self, const sql_source *source)
{
    near_choice choice = {0};
    for (size_t i = 0; i < self->catalog->tables.count; i++) {
        const catalog_table *table = &self->catalog->tables.items[i];
        nearness level = near_name(source->name.text, sql_table_own_name(table), NULL);
        if (level != NEAR_NOT && !is_in_other_schema(self, table, source->schema.text))
            near_offer(&choice, table, level);
    }
    return choice.best;
}

/* A misspelt CTE must not become a stored table. */
static bool is_near_cte(const sql_source *source)
{
    for (const sql_select *owner = source->select; owner; owner = owner->parent)
        for (size_t i = 0; i < owner->ctes.count; i++)
            if (near_name(source->name.text, owner->ctes.items[i].name.text, NULL) != NEAR_NOT)
                return true;
    return false;
}

/* information_schema.tables is not the user's own `tables`. */
static bool is_system_table(const sql_source *source)
{
    const char *schema = source->schema.text;
    return schema &&
           (strcasecmp(schema, "information_schema") == 0 || strncasecmp(schema, "pg_", 3) == 0);
}

static bool qualifies_a_column(const sql_query *query, const sql_source *source)
{
    for (size_t i = 0; i < query->exprs.count; i++)
        if (query->exprs.items[i]->source == source && query->exprs.items[i]->qualifier.text)
            return true;
    return false;
}

void mend_tables(mender *self)
{
    for (size_t i = 0; i < self->query->sources.count; i++) {
        const sql_source *source = self->query->sources.items[i];
        if (source->fault == SQL_SOUND || is_near_cte(source) || is_system_table(source))
            continue;
        const catalog_table *table = nearest_table(self, source);
        if (!table)
            continue;
        if (!source->alias.text && qualifies_a_column(self->query, source))
            sql_replace(&self->edits, source->body, "%s AS %.*s", table->sql_name,
                        SQL_TEXT(self, source->name.span));
        else
            sql_replace(&self->edits, source->body, "%s", table->sql_name);
        mender_say(self, "read the table %.*s as %s", SQL_TEXT(self, source->body),
                   table->sql_name);
    }
}
