/* A join on columns that no key relates, between tables that the keys connect in another way. */
#include "sql/doubt/rules.h"
#include <stdlib.h>
#include <strings.h>

enum { REFERENCE_DEPTH_MAX = 4 };

typedef struct {
    const catalog_table *table;
    const char *column;
} place;

static const sql_expr *without_casts(const sql_expr *expr)
{
    while (expr->kind == SQL_CAST && expr->args.count == 1)
        expr = expr->args.items[0];
    return expr;
}

static place place_of(const sql_expr *column)
{
    return (place){column->origin.table, column->origin.column->name};
}

static place parent_of(const source_catalog *catalog, const catalog_key *key, const char *column)
{
    for (size_t i = 0; i < key->columns.count && i < key->references.count; i++)
        if (strcasecmp(key->columns.items[i], column) == 0)
            return (place){catalog_find_table(catalog, key->table), key->references.items[i]};
    return (place){0};
}

/* Whether following foreign keys up from either column, or from both, leads to one column. */
static bool meet(const source_catalog *catalog, place one, place other, int depth, bool may_swap)
{
    if (one.table == other.table && strcasecmp(one.column, other.column) == 0)
        return true;
    for (size_t i = 0; depth > 0 && i < one.table->foreign_keys.count; i++) {
        place parent = parent_of(catalog, &one.table->foreign_keys.items[i], one.column);
        if (parent.table && meet(catalog, parent, other, depth - 1, may_swap))
            return true;
    }
    return may_swap && meet(catalog, other, one, depth, false);
}

static bool is_whole_primary_key(place at)
{
    return at.table->primary_key.count == 1 &&
           text_equal(at.table->primary_key.items[0], at.column);
}

static bool is_in_a_key(const source_catalog *catalog, place at)
{
    for (size_t i = 0; i < at.table->foreign_keys.count; i++)
        if (parent_of(catalog, &at.table->foreign_keys.items[i], at.column).table)
            return true;
    return is_whole_primary_key(at);
}

/* The other side of `x = y` or of `x IN (SELECT y ...)`; else NULL. */
static const sql_expr *equated_with(const sql_expr *condition)
{
    if (sql_is_operator(condition, "=") && condition->args.count == 2)
        return condition->args.items[1];
    const sql_select *list = condition->kind == SQL_IN ? condition->subquery : NULL;
    return list && list->outputs.count == 1 ? list->outputs.items[0].expr : NULL;
}

/* False unless the condition equates stored columns of two sources. */
static bool read_link(const sql_expr *condition, const sql_expr *ends[2])
{
    const sql_expr *other = equated_with(condition);
    if (!other)
        return false;
    for (size_t i = 0; i < 2; i++) {
        ends[i] = without_casts(i == 0 ? condition->args.items[0] : other);
        if (ends[i]->kind != SQL_COLUMN || !ends[i]->origin.column || !ends[i]->source)
            return false;
    }
    return ends[0]->source != ends[1]->source;
}

static bool is_plausible(const source_catalog *catalog, const sql_expr *ends[2])
{
    place one = place_of(ends[0]);
    place other = place_of(ends[1]);
    /* Two attributes, such as dates or cities, are compared on purpose. So are columns of one name,
     * unless each is its own table's key. */
    if (one.table == other.table || (!is_in_a_key(catalog, one) && !is_in_a_key(catalog, other)))
        return true;
    if (strcasecmp(one.column, other.column) == 0 &&
        !(is_whole_primary_key(one) && is_whole_primary_key(other)))
        return true;
    return meet(catalog, one, other, REFERENCE_DEPTH_MAX, true);
}

/* Whether another condition joins the same two sources by a key, so that this one only filters. */
static bool has_keyed_twin(const source_catalog *catalog, const sql_exprs *conditions,
                           const sql_expr *ends[2])
{
    for (size_t i = 0; i < conditions->count; i++) {
        const sql_expr *twin[2];
        if (!read_link(conditions->items[i], twin))
            continue;
        bool same_sources =
            (twin[0]->source == ends[0]->source && twin[1]->source == ends[1]->source) ||
            (twin[0]->source == ends[1]->source && twin[1]->source == ends[0]->source);
        if (same_sources &&
            meet(catalog, place_of(twin[0]), place_of(twin[1]), REFERENCE_DEPTH_MAX, true))
            return true;
    }
    return false;
}

static bool append_key_to(buffer *out, const catalog_table *child, const catalog_table *parent)
{
    for (size_t i = 0; i < child->foreign_keys.count; i++) {
        const catalog_key *key = &child->foreign_keys.items[i];
        if (!text_equal(key->table, parent->name))
            continue;
        for (size_t at = 0; at < key->columns.count && at < key->references.count; at++)
            buffer_printf(out, "%s%s.%s = %s.%s", out->size ? " and " : "", child->name,
                          key->columns.items[at], parent->name, key->references.items[at]);
        return true;
    }
    return false;
}

static bool append_step(buffer *out, const catalog_table *one, const catalog_table *other)
{
    return append_key_to(out, one, other) || append_key_to(out, other, one);
}

/* By one key, or by two through a third table. */
static bool append_path(buffer *out, const source_catalog *catalog, const catalog_table *from,
                        const catalog_table *to)
{
    if (append_step(out, from, to))
        return true;
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *between = &catalog->tables.items[i];
        if (append_step(out, from, between) && append_step(out, between, to))
            return true;
        buffer_truncate(out, 0);
    }
    return false;
}

static void check_select(const sql_query *query, const sql_select *select, doubt_list *found)
{
    const source_catalog *catalog = query->catalog;
    sql_exprs conditions = sql_conditions(select);
    for (size_t i = 0; i < conditions.count && !doubts_have(found, DOUBT_JOIN_WITHOUT_KEY); i++) {
        const sql_expr *ends[2];
        if (!read_link(conditions.items[i], ends) || is_plausible(catalog, ends) ||
            has_keyed_twin(catalog, &conditions, ends))
            continue;
        place one = place_of(ends[0]);
        place other = place_of(ends[1]);
        AUTO_BUFFER buffer path = {0};
        if (append_path(&path, catalog, one.table, other.table))
            doubt_add(found, DOUBT_JOIN_WITHOUT_KEY,
                      "The query joins %s.%s to %s.%s, which no key relates, so it may pair rows "
                      "that do not belong together. The keys connect these tables by %s.",
                      one.table->name, one.column, other.table->name, other.column,
                      buffer_text(&path));
    }
    free(conditions.items);
}

void doubt_joins(const sql_answer *answer, doubt_list *found)
{
    for (size_t i = 0; i < answer->query->selects.count; i++)
        check_select(answer->query, answer->query->selects.items[i], found);
}
