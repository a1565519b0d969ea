#include "planner/dialect.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"

/* Writes are here too, so that the guard is what refuses them, and says why. */
static const char *const sql_words[] = {
    "select", "with",   "values", "insert",   "update", "delete", "drop",    "create",
    "alter",  "pragma", "attach", "truncate", "grant",  "copy",   "explain", NULL,
};
static const char *const kql_words[] = {
    "let", "print", "union", "search", "find", "range", "datatable", NULL,
};
static const char *const esql_words[] = {"from", "row", "show", "ts", NULL};

static const dialect dialects[] = {
    {"sqlite", "SQLite", "sql", "CREATE TABLE", '\'', true, sql_words, false, true},
    {"postgres", "PostgreSQL", "sql", "CREATE TABLE", '\'', true, sql_words, false, false},
    {"kql", "Kusto (KQL)", "kql", "table", '"', false, kql_words, true, false},
    {"esql", "Elasticsearch ES|QL", "esql", "index", '"', false, esql_words, false, false},
};

const dialect *dialect_of(const json_t *source)
{
    static const dialect unknown = {"sql", "SQL",     "sql", "CREATE TABLE", '\'',
                                    true,  sql_words, false, false};
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(field_text(source, "dialect"), dialects[i].name))
            return &dialects[i];
    return &unknown;
}
