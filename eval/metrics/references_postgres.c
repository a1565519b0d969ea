/* Names in PostgreSQL's parse tree, matched to the catalog. Scopes are not told apart: a bare
 * column counts for each of the query's tables that has it. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/data/names.h"
#include "eval/metrics/references.h"
#include <pg_query.h>
#include <string.h>
#include <strings.h>

/* The parser recurses, and a longer chain of operators could overflow the stack. */
enum { QUERY_MAX_BYTES = 64 << 10 };

/* A table in a FROM, under the name that it has there. */
typedef struct {
    const char *name;
    const catalog_table *table;
} range;

typedef struct {
    const source_catalog *catalog;
    LIST_OF(range) ranges;
    read_list *found;
} reading;

typedef void node_visitor(reading *self, const char *type, const json_t *node);

static void walk(reading *self, json_t *tree, node_visitor *visit)
{
    const char *type;
    json_t *child;
    json_object_foreach (tree, type, child) {
        visit(self, type, child);
        walk(self, child, visit);
    }
    for (size_t index = 0; index < json_array_size(tree); index++)
        walk(self, json_array_get(tree, index), visit);
}

static void visit_table(reading *self, const char *type, const json_t *node)
{
    if (!text_equal(type, "RangeVar"))
        return;
    const char *name = field_text_or(node, "relname", "");
    const char *schema = field_text_or(node, "schemaname", "public");
    AUTO_FREE char *listed =
        text_equal(schema, "public") ? text_copy(name) : text_format("%s.%s", schema, name);
    const catalog_table *described = table_named(self->catalog, listed);
    if (described) {
        reads_add(self->found, described, NULL);
        const char *alias = field_text_or(field(node, "alias"), "aliasname", name);
        *LIST_ADD(&self->ranges) = (range){alias, described};
    }
}

/* A NULL qualifier means any table, and a NULL column all of them. */
static void add_columns(reading *self, const char *qualifier, const char *column)
{
    for (size_t index = 0; index < self->ranges.count; index++) {
        const range *from = &self->ranges.items[index];
        if (qualifier && !text_equal(qualifier, from->name))
            continue;
        for (size_t position = 0; position < from->table->columns.count; position++) {
            const char *name = from->table->columns.items[position].name;
            if (!column || text_equal(column, name))
                reads_add(self->found, from->table, column_named(from->table, name));
        }
    }
}

static bool names_whole_row(const reading *self, const char *name)
{
    for (size_t index = 0; index < self->ranges.count; index++)
        if (strcasecmp(self->ranges.items[index].name, name) == 0)
            return !column_named(self->ranges.items[index].table, name);
    return false;
}

static const char *name_at(const json_t *names, size_t index)
{
    return field_text(field(json_array_get(names, index), "String"), "sval");
}

static void visit_column(reading *self, const char *type, const json_t *node)
{
    if (text_equal(type, "usingClause")) {
        for (size_t index = 0; index < json_array_size(node); index++)
            add_columns(self, NULL, name_at(node, index));
    } else if (text_equal(type, "ColumnRef")) {
        const json_t *names = field(node, "fields");
        size_t count = json_array_size(names);
        const char *column = name_at(names, count - 1);
        add_columns(self, count > 1 ? name_at(names, count - 2) : NULL, column);
        if (count == 1 && column && names_whole_row(self, column))
            add_columns(self, column, NULL);
    }
}

bool references_in_postgres(const char *query, const source_catalog *catalog, read_list *found)
{
    if (strlen(query) > QUERY_MAX_BYTES)
        return false;
    PgQueryParseResult parsed = pg_query_parse(query);
    json_auto_t *tree = parsed.error ? NULL : json_loads(parsed.parse_tree, 0, NULL);
    pg_query_free_parse_result(parsed);
    reading self = {.catalog = catalog, .found = found};
    walk(&self, tree, visit_table);
    walk(&self, tree, visit_column);
    free(self.ranges.items);
    return json_array_size(field(tree, "stmts")) == 1;
}
