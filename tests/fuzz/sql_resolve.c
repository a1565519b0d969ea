/* Any text, in each dialect: every span lies within it, and what is mended resolves. */
#include "sql/inspect.h"
#include "sql/mend/advice.h"
#include "sql/mend/mend.h"
#include "tests/unit/sql/store_catalog.h"
#include <assert.h>

static void check_span(const sql_query *query, sql_span span)
{
    assert(span.start <= span.end && span.end <= strlen(query->text));
}

static void check_tree(const sql_query *query)
{
    for (size_t i = 0; i < query->exprs.count; i++) {
        check_span(query, query->exprs.items[i]->span);
        check_span(query, sql_definition(query->exprs.items[i])->span);
    }
    for (size_t i = 0; i < query->sources.count; i++)
        check_span(query, query->sources.items[i]->span);
    for (size_t i = 0; i < query->selects.count; i++) {
        check_span(query, query->selects.items[i]->span);
        check_span(query, query->selects.items[i]->from);
    }
}

static void check(const char *text, const char *dialect)
{
    AUTO_CATALOG source_catalog catalog = store_catalog(dialect);
    AUTO_QUERY sql_query *query = sql_resolve(text, &catalog);
    if (query)
        check_tree(query);
    AUTO_BUFFER buffer advice = {0};
    sql_advice_append(&advice, text, &catalog, &(failure){.cause = CAUSE_UNKNOWN_COLUMN});
    AUTO_MENDED sql_mended mended = {0};
    if (!sql_mend(text, &catalog, NULL, &mended))
        return;
    AUTO_QUERY sql_query *again = sql_resolve(mended.text, &catalog);
    assert(again && sql_is_resolved(again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = text_copy_size((const char *)data, size);
    check(text, "sqlite");
    check(text, "postgres");
    check(text, "mysql");
    return 0;
}
