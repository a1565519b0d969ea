#include "eval/metrics/references.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/data/databases.h"

void references_add(json_t *found, const json_t *described, const char *column)
{
    const char *name = field_text(described, "name");
    if (!name)
        return;
    if (!field(found, name))
        json_object_set_new(found, name, json_object());
    const char *spelt = field_text(find_named(field(described, "columns"), column), "name");
    if (spelt)
        field_set_flag(field(found, name), spelt, true);
}

static bool add_query(json_t *found, const char *query, const json_t *catalog)
{
    const char *dialect = field_text(catalog, "dialect");
    if (text_equal(dialect, "sqlite"))
        return references_in_sqlite(query, catalog, found);
    return text_equal(dialect, "postgres") && references_in_postgres(query, catalog, found);
}

json_t *references_of(const json_t *outcome, const json_t *catalog)
{
    json_auto_t *found = json_object();
    const json_t *blocks = field(field(outcome, "plan"), "blocks");
    bool parsed = blocks || add_query(found, field_text_or(outcome, "sql", ""), catalog);
    for (size_t index = 0; index < json_array_size(blocks); index++) {
        const char *query = field_text(json_array_get(blocks, index), "sql");
        parsed &= !query || add_query(found, query, catalog);
    }
    return parsed ? json_incref(found) : NULL;
}
