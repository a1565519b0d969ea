#include "eval/metrics/references.h"
#include "common/json.h"
#include "common/text.h"

static bool add_query(const char *query, const source_catalog *catalog, read_list *found)
{
    if (text_equal(catalog->dialect, "sqlite"))
        return references_in_sqlite(query, catalog, found);
    return text_equal(catalog->dialect, "postgres") &&
           references_in_postgres(query, catalog, found);
}

bool references_of(const query_outcome *outcome, const source_catalog *catalog, read_list *found)
{
    const json_t *blocks = field(outcome->plan, "blocks");
    bool parsed = blocks || add_query(outcome->sql, catalog, found);
    for (size_t index = 0; index < json_array_size(blocks); index++) {
        const char *query = field_text(json_array_get(blocks, index), "sql");
        parsed &= !query || add_query(query, catalog, found);
    }
    return parsed;
}
