#include "sql/mend/advice.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/routes.h"
#include "sql/mend/spelling.h"
#include "sql/names.h"
#include <string.h>

enum { OWNERS_SHOWN = 4, NAMES_ADVISED_MAX = 3 };

/* Gives how many tables have it. */
static size_t append_owners(buffer *out, const source_catalog *catalog, const char *name)
{
    size_t owners = 0;
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *table = &catalog->tables.items[i];
        const catalog_column *column = sql_column_named(table, name);
        if (!column)
            continue;
        if (owners++ == 0)
            buffer_printf(out, "The column %s is in ", column->sql_name);
        if (owners <= OWNERS_SHOWN)
            buffer_printf(out, "%s%s", owners > 1 ? " and " : "", table->sql_name);
    }
    if (owners > OWNERS_SHOWN)
        buffer_printf(out, " and %zu more", owners - OWNERS_SHOWN);
    return owners;
}

/* With tables' own names, since the model may be asked afresh, without its aliases. */
static void append_route(buffer *out, const source_catalog *catalog, const sql_expr *column)
{
    const sql_select *select = column->select;
    route_list routes =
        routes_from(catalog, select->sources.items, select->sources.count, ROUTES_ANY);
    const route *way = NULL;
    for (size_t i = 0; i < routes.count && !way; i++)
        if (sql_column_named(route_end(&routes.items[i]), column->name.text))
            way = &routes.items[i];
    if (way && way->length > 0) {
        buffer_printf(out, " This join reaches it: %s", way->start->table->sql_name);
        for (const key_hop *hop = way->hops; hop < way->hops + way->length; hop++) {
            buffer_printf(out, " JOIN %s ON ", hop->to->sql_name);
            hop_append_condition(out, hop, hop->from->sql_name, hop->to->sql_name);
        }
        buffer_append_char(out, '.');
    }
    free(routes.items);
}

static void append_column(buffer *out, const source_catalog *catalog, const char *name,
                          bool is_ambiguous)
{
    size_t owners = append_owners(out, catalog, name);
    if (owners == 0 && is_ambiguous)
        buffer_printf(out, "Several subqueries have a column %s", name);
    if (is_ambiguous)
        buffer_append_text(out, ", so write its table before it.");
    else if (owners == 0)
        buffer_printf(out, "No table has a column %s.", name);
    else
        buffer_append_text(out, " only. To use it, select from that table or join it.");
}

/* Whether this name is still to be spoken of. If so, it parts the new sentence from the last. */
static bool begin_advice(buffer *out, text_list *advised, const char *name)
{
    if (advised->count == NAMES_ADVISED_MAX || text_list_has(advised, name))
        return false;
    if (advised->count > 0)
        buffer_append_char(out, ' ');
    text_list_add(advised, name);
    return true;
}

static void append_faults(buffer *out, const sql_query *query)
{
    AUTO_TEXTS text_list advised = {0};
    for (size_t i = 0; i < query->sources.count; i++) {
        const sql_source *source = query->sources.items[i];
        if (source->fault != SQL_SOUND && begin_advice(out, &advised, source->name.text))
            buffer_printf(out, "There is no table %.*s.", SQL_TEXT(query, source->body));
    }
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *expr = query->exprs.items[i];
        if (expr->kind != SQL_COLUMN || expr->fault == SQL_SOUND || spelling_is_unit(expr) ||
            !begin_advice(out, &advised, expr->name.text))
            continue;
        append_column(out, query->catalog, expr->name.text, expr->fault == SQL_AMBIGUOUS);
        if (expr->fault == SQL_QUOTED_TEXT)
            buffer_append_text(out, " A string takes single quotes.");
        if (expr->fault != SQL_AMBIGUOUS)
            append_route(out, query->catalog, expr);
    }
}

void sql_advice_append(buffer *out, const char *text, const source_catalog *catalog,
                       const failure *error)
{
    bool is_table = error->cause == CAUSE_UNKNOWN_TABLE;
    bool is_ambiguous = error->cause == CAUSE_AMBIGUOUS_NAME;
    bool is_name = is_table || is_ambiguous || error->cause == CAUSE_UNKNOWN_COLUMN;
    /* A database tells only its first error. Where that is another dialect's spelling, a wrong name
     * further on is what kept the query from being mended. */
    bool is_spelling = error->cause == CAUSE_UNKNOWN_FUNCTION || error->cause == CAUSE_SYNTAX;
    if (!is_name && !is_spelling)
        return;
    size_t before = out->size;
    AUTO_QUERY sql_query *query = sql_resolve(text, catalog);
    if (query)
        append_faults(out, query);
    if (out->size > before || !is_name || !error->name[0])
        return;
    const char *dot = strrchr(error->name, '.');
    if (is_table)
        buffer_printf(out, "There is no table %s.", error->name);
    else
        append_column(out, catalog, dot ? dot + 1 : error->name, is_ambiguous);
}
