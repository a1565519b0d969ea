#include "sql/doubt/rules.h"

/* Past this, a query is a program's and not worth the time: some rules compare all pairs. */
enum { EXPRESSIONS_MAX = 4000, SOURCES_MAX = 64 };

static void doubt_no_table(const sql_answer *answer, doubt_list *found)
{
    for (size_t i = 0; i < answer->query->sources.count; i++)
        if (answer->query->sources.items[i]->kind == SQL_TABLE)
            return;
    if (answer->by_model)
        doubt_add(found, DOUBT_NO_TABLE_READ, "The query reads no table.");
}

/* The catalog cannot tell, so the table is asked, unless the answer shows that it has rows. */
static bool lets_asker_see_nothing(const sql_answer *answer, const catalog_table *entry)
{
    return entry->by_person && entry->has_row_security &&
           (answer->query->sources.count > 1 || answer_is_hollow(answer)) &&
           look_in_table(&answer->looker, entry->sql_name, NULL) == LOOK_NOTHING;
}

/* The table itself, or one that a view of it reads. A view may have its owner's rights, so only its
 * own rows can tell. */
static const catalog_table *hidden_in(const source_catalog *catalog, const catalog_table *read)
{
    for (size_t i = 0; i < read->reads.count; i++) {
        const catalog_table *beneath = catalog_find_table(catalog, read->reads.items[i].table);
        if (beneath && beneath->rows_hidden)
            return beneath;
    }
    return read->rows_hidden ? read : NULL;
}

/* Whether the answer fits a source with no rows. One that is only tested against always does. */
static bool may_be_empty(const sql_answer *answer, const sql_source *source)
{
    bool is_beside_rows = source->is_optional || source->select->outer;
    return answer_is_hollow(answer) || (is_beside_rows && source->table->rows_hidden);
}

static void doubt_row_security(const sql_answer *answer, doubt_list *found)
{
    for (size_t i = 0; i < answer->query->sources.count; i++) {
        const sql_source *source = answer->query->sources.items[i];
        if (source->table && lets_asker_see_nothing(answer, source->table))
            doubt_add(found, DOUBT_ROW_SECURITY,
                      "Row-level security lets you see no row of %s, so this answer treats that "
                      "table as empty. An attribute that its policy reads may be missing.",
                      source->table->name);
        const catalog_table *hidden =
            source->table ? hidden_in(answer->query->catalog, source->table) : NULL;
        if (!hidden)
            continue;
        /* The policies may have changed since the catalog was read. */
        look_outcome seen = look_in_table(&answer->looker, source->table->sql_name, NULL);
        if (seen == LOOK_NOTHING || (seen == LOOK_UNKNOWN && may_be_empty(answer, source)))
            doubt_add(found, DOUBT_ROW_SECURITY,
                      "Row-level security lets askq's database role see no row of %s, so this "
                      "answer treats that table as empty.",
                      hidden->name);
    }
}

void sql_find_doubts(const sql_answer *answer, doubt_list *found)
{
    /* Looks share one budget, so the rules whose faults are the least visible come first. */
    static doubt_rule *const rules[] = {
        doubt_no_table, doubt_fan_out,          doubt_joins,      doubt_division,
        doubt_dates,    doubt_text_dates,       doubt_null_order, doubt_case_folding,
        doubt_values,   doubt_empty_aggregates,
    };
    const sql_query *query = answer->query;
    if (query->exprs.count > EXPRESSIONS_MAX || query->sources.count > SOURCES_MAX)
        return;
    doubt_row_security(answer, found);
    /* A table that seems empty explains whatever else is odd. */
    if (doubts_have(found, DOUBT_ROW_SECURITY) || !sql_is_resolved(query))
        return;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](answer, found);
}
