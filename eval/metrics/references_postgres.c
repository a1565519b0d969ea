/* Names in PostgreSQL's parse tree, matched to the catalog. Scopes are not told apart: a bare
 * column counts for each of the query's tables that has it. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/data/databases.h"
#include "eval/metrics/references.h"
#include <pg_query.h>
#include <string.h>

/* The parser recurses, and a longer chain of operators could overflow the stack. */
enum { QUERY_MAX_BYTES = 64 << 10 };

typedef struct {
    const json_t *tables;
    json_t *ranges; /* {"name", "table"} for each table in a FROM, under the name it has there */
    json_t *found;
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
    json_t *described = find_named(self->tables, listed);
    if (described) {
        references_add(self->found, described, "");
        const char *alias = field_text_or(field(node, "alias"), "aliasname", name);
        json_array_append_new(self->ranges,
                              json_pack("{s:s, s:O}", "name", alias, "table", described));
    }
}

/* A NULL qualifier means any table, and a NULL column all of them. */
static void add_columns(reading *self, const char *qualifier, const char *column)
{
    for (size_t index = 0; index < json_array_size(self->ranges); index++) {
        const json_t *range = json_array_get(self->ranges, index);
        if (qualifier && !text_equal(qualifier, field_text(range, "name")))
            continue;
        size_t position;
        json_t *candidate;
        json_array_foreach (field(field(range, "table"), "columns"), position, candidate) {
            const char *name = field_text_or(candidate, "name", "");
            if (!column || text_equal(column, name))
                references_add(self->found, field(range, "table"), name);
        }
    }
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
        const json_t *range = count == 1 && column ? find_named(self->ranges, column) : NULL;
        bool is_whole_row = range && !find_named(field(field(range, "table"), "columns"), column);
        if (is_whole_row)
            add_columns(self, column, NULL);
    }
}

bool references_in_postgres(const char *query, const json_t *catalog, json_t *found)
{
    if (strlen(query) > QUERY_MAX_BYTES)
        return false;
    PgQueryParseResult parsed = pg_query_parse(query);
    json_auto_t *tree = parsed.error ? NULL : json_loads(parsed.parse_tree, 0, NULL);
    pg_query_free_parse_result(parsed);
    json_auto_t *ranges = json_array();
    reading self = {field(catalog, "tables"), ranges, found};
    walk(&self, tree, visit_table);
    walk(&self, tree, visit_column);
    return json_array_size(field(tree, "stmts")) == 1;
}
