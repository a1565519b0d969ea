#include "eval/metrics/references.h"
#include "common/json.h"
#include "sql/query.h"

static bool add_query(const char *text, const source_catalog *catalog, read_list *found)
{
    AUTO_QUERY sql_query *query = sql_resolve(text, catalog);
    if (!query)
        return false;
    for (size_t index = 0; index < query->sources.count; index++)
        reads_add(found, query->sources.items[index]->table, NULL);
    for (size_t index = 0; index < query->exprs.count; index++) {
        const sql_origin *origin = &query->exprs.items[index]->origin;
        reads_add(found, origin->table, origin->column);
    }
    return sql_is_resolved(query);
}

bool references_of(const query_outcome *outcome, const source_catalog *catalog, read_list *found)
{
    const json_t *blocks = field(outcome->plan, "blocks");
    bool resolved = blocks || add_query(outcome->sql, catalog, found);
    for (size_t index = 0; index < json_array_size(blocks); index++) {
        const char *query = field_text(json_array_get(blocks, index), "sql");
        resolved &= !query || add_query(query, catalog, found);
    }
    return resolved;
}
