#include "sql/basis.h"
#include "common/json.h"
#include "common/text.h"
#include "common/text_cut.h"
#include "sql/inspect.h"
#include <stdlib.h>
#include <string.h>

enum { ITEMS_MAX = 40, VALUES_MAX = 12, NESTING_MAX = 3, TEXT_MAX_BYTES = 200 };

static const struct {
    const char *symbol;
    const char *test;
} comparisons[] = {
    {"=", "equal"},    {"<>", "not_equal"}, {"<", "less"},
    {"<=", "at_most"}, {">", "greater"},    {">=", "at_least"},
};
/* Calls that give a part of a column's date. `unit` is the argument before the column. */
static const struct {
    const char *call;
    const char *unit;
    const char *function;
} date_parts[] = {
    {"strftime", "%Y", "year"},
    {"strftime", "%Y-%m", "month"},
    {"strftime", "%Y-%m-%d", "day"},
    {"strftime", "%m", "month_number"},
    {"date_trunc", "year", "year"},
    {"date_trunc", "quarter", "quarter"},
    {"date_trunc", "month", "month"},
    {"date_trunc", "day", "day"},
    {"extract", "year", "year"},
    {"extract", "month", "month_number"},
    {"year", NULL, "year"},
    {"month", NULL, "month_number"},
    {"date", NULL, "day"},
};
static const char *const measures[] = {"count", "sum", "avg", "min", "max", NULL};

static json_t *abridged(const char *name, const char *text, size_t size)
{
    size_t kept = size <= TEXT_MAX_BYTES ? size : text_cut_size(text, TEXT_MAX_BYTES);
    AUTO_FREE char *shown = text_format("%.*s%s", (int)kept, text, kept < size ? "…" : "");
    json_t *made = json_object();
    field_set_text(made, name, shown);
    return made;
}

static json_t *as_written(const sql_query *query, sql_span span)
{
    return abridged("sql", query->text + span.start, span.end - span.start);
}

/* With the tables that it reads, when it reads nothing else. */
static json_t *inner_query(const sql_query *query, const sql_select *select)
{
    json_t *made = as_written(query, select->span);
    json_auto_t *tables = json_array();
    for (size_t i = 0; i < select->sources.count; i++) {
        const catalog_table *read = select->sources.items[i]->table;
        if (!read)
            return made;
        json_array_append_new(tables, json_string(read->name));
    }
    if (json_array_size(tables) > 0)
        field_set(made, "from", tables);
    return made;
}

static bool is_joined_to_itself(const sql_source *source)
{
    for (size_t i = 0; i < source->select->sources.count; i++) {
        const sql_source *other = source->select->sources.items[i];
        if (other != source && other->table == source->table)
            return true;
    }
    return false;
}

static json_t *stored_column(const sql_origin *origin)
{
    json_t *column =
        json_pack("{ss ss}", "table", origin->table->name, "column", origin->column->name);
    if (is_joined_to_itself(origin->source))
        field_set_text(column, "alias", origin->source->label);
    return column;
}

static bool is_plain_measure(const sql_expr *expr)
{
    return expr->is_aggregate && !expr->is_windowed && expr->modifiers.count == 0 &&
           expr->args.count <= 1 && text_in(expr->text, measures) &&
           (!expr->is_distinct || text_equal(expr->text, "count"));
}

static json_t *operand(const sql_query *query, const sql_expr *expr);

static json_t *measure(const sql_query *query, const sql_expr *call)
{
    json_t *made = json_pack("{ss}", "function", call->is_distinct ? "count_distinct" : call->text);
    if (call->args.count == 1 && call->args.items[0]->kind != SQL_STAR)
        json_object_set_new(made, "of", operand(query, call->args.items[0]));
    return made;
}

/* NULL for any other expression. */
static json_t *date_part(const sql_query *query, const sql_expr *expr)
{
    /* SQLite gives a year or a month's number as text, which YEAR() and MONTH() are mended to cast.
     */
    bool is_cast = expr->kind == SQL_CAST && text_equal(expr->text, "integer");
    if (is_cast)
        expr = expr->args.items[0];
    for (size_t i = 0; i < COUNT_OF(date_parts); i++) {
        const char *unit = date_parts[i].unit;
        if (is_cast && !text_equal(unit, "%Y") && !text_equal(unit, "%m"))
            continue;
        if (!sql_is_call(expr, date_parts[i].call) || expr->args.count != (unit ? 2 : 1))
            continue;
        const sql_expr *first = expr->args.items[0];
        const sql_expr *date = expr->args.items[expr->args.count - 1];
        if (date->kind == SQL_COLUMN &&
            (!unit || (first->kind == SQL_STRING && text_equal(first->text, unit))))
            return json_pack("{ss so}", "function", date_parts[i].function, "of",
                             operand(query, date));
    }
    return NULL;
}

static json_t *computed(const sql_query *query, const sql_expr *expr)
{
    if (is_plain_measure(expr))
        return measure(query, expr);
    if (sql_is_call(expr, "round") && expr->args.count > 0 && is_plain_measure(expr->args.items[0]))
        return json_pack("{ss so}", "function", "round", "of", measure(query, expr->args.items[0]));
    json_t *part = date_part(query, expr);
    return part ? part : as_written(query, expr->span);
}

static json_t *operand(const sql_query *query, const sql_expr *expr)
{
    if (expr->origin.column)
        return stored_column(&expr->origin);
    /* An alias or a position in its own SELECT. A subquery's column may be of a UNION. */
    if (expr->output && !expr->source && expr->select->kind == SQL_PLAIN)
        return operand(query, expr->output->expr);
    if (expr->kind == SQL_STRING)
        return abridged("text", expr->text, strlen(expr->text));
    if (expr->kind == SQL_NUMBER && !expr->output)
        return abridged("number", expr->text, strlen(expr->text));
    if (expr->kind == SQL_COLUMN && expr->fault == SQL_SOUND && expr->name.text)
        return abridged("column", expr->name.text, strlen(expr->name.text));
    if (expr->kind == SQL_SUBQUERY && expr->subquery)
        return inner_query(query, expr->subquery);
    return computed(query, expr);
}

/* The first argument is the subject, and the rest are its values. */
static json_t *test_of(const sql_query *query, const sql_expr *expr, const char *test)
{
    json_t *values = json_array();
    for (size_t i = 1; i < expr->args.count && i <= VALUES_MAX; i++)
        json_array_append_new(values, operand(query, expr->args.items[i]));
    if (expr->subquery)
        json_array_append_new(values, inner_query(query, expr->subquery));
    json_t *made =
        json_pack("{so so so}", "test", json_sprintf("%s%s", expr->is_negated ? "not_" : "", test),
                  "subject", operand(query, expr->args.items[0]), "values", values);
    if (expr->args.count > VALUES_MAX + 1)
        field_set_integer(made, "more_values", (int64_t)expr->args.count - VALUES_MAX - 1);
    return made;
}

/* NULL unless the pattern is plain text with a % at one end or both. */
static json_t *pattern_test(const sql_query *query, const sql_expr *like)
{
    const sql_expr *pattern = like->args.count == 2 ? like->args.items[1] : NULL;
    if (!pattern || pattern->kind != SQL_STRING ||
        !(text_equal(like->text, "like") || text_equal(like->text, "ilike")))
        return NULL;
    bool is_open_before = pattern->text[0] == '%';
    const char *text = pattern->text + is_open_before;
    size_t size = strcspn(text, "%_\\");
    bool is_open_after = text_equal(text + size, "%");
    if (size == 0 || !(is_open_after || (is_open_before && !text[size])))
        return NULL;
    json_t *made = test_of(query, like,
                           !is_open_before ? "starts"
                           : is_open_after ? "contains"
                                           : "ends");
    json_array_set_new(field(made, "values"), 0, abridged("text", text, size));
    return made;
}

static json_t *condition(const sql_query *query, const sql_expr *expr, int depth);

static json_t *combination(const sql_query *query, const sql_expr *expr, int depth)
{
    if (depth == NESTING_MAX || expr->args.count > VALUES_MAX)
        return NULL;
    json_t *parts = json_array();
    for (size_t i = 0; i < expr->args.count; i++)
        json_array_append_new(parts, condition(query, expr->args.items[i], depth + 1));
    const char *test = expr->kind == SQL_OR ? "any" : expr->kind == SQL_AND ? "all" : "not";
    return json_pack("{ss so}", "test", test, "parts", parts);
}

/* NULL for what has no words of its own. */
static json_t *worded_condition(const sql_query *query, const sql_expr *expr, int depth)
{
    for (size_t i = 0; expr->args.count == 2 && i < COUNT_OF(comparisons); i++)
        if (sql_is_operator(expr, comparisons[i].symbol))
            return test_of(query, expr, comparisons[i].test);
    if (expr->kind == SQL_AND || expr->kind == SQL_OR || expr->kind == SQL_NOT)
        return combination(query, expr, depth);
    if (expr->kind == SQL_LIKE)
        return pattern_test(query, expr);
    if (expr->kind == SQL_COLUMN)
        return json_pack("{ss so}", "test", "true", "subject", operand(query, expr));
    if (expr->kind == SQL_EXISTS && expr->subquery)
        return json_pack("{ss so}", "test", "exists", "subject",
                         inner_query(query, expr->subquery));
    const char *test = expr->kind == SQL_IN        ? "in"
                       : expr->kind == SQL_BETWEEN ? "between"
                       : expr->kind == SQL_IS_NULL ? "null"
                                                   : NULL;
    return test && expr->args.count > 0 ? test_of(query, expr, test) : NULL;
}

static json_t *condition(const sql_query *query, const sql_expr *expr, int depth)
{
    json_t *worded = worded_condition(query, expr, depth);
    return worded ? worded : as_written(query, expr->span);
}

static bool is_key(const sql_origin *origin)
{
    if (!origin->column)
        return false;
    bool found = text_list_has(&origin->table->primary_key, origin->column->name);
    for (size_t i = 0; i < origin->table->foreign_keys.count; i++)
        found |= text_list_has(&origin->table->foreign_keys.items[i].columns, origin->column->name);
    return found;
}

/* It says how tables fit together, and not which rows were wanted. */
static bool only_joins(const sql_expr *term)
{
    return term->is_implicit || (sql_is_link(term) && (is_key(&term->args.items[0]->origin) ||
                                                       is_key(&term->args.items[1]->origin)));
}

/* Whether every row of the result has passed through this SELECT and no other. */
static bool bears_on_all(const sql_query *query, const sql_select *select)
{
    const sql_select *at = query->root;
    for (size_t steps = 0; at && at != select && steps < query->selects.count; steps++)
        at = at->sources.count == 1 ? at->sources.items[0]->subquery : NULL;
    return at == select;
}

/* `term` may be NULL. */
static void add_filters(json_t *filters, const sql_query *query, const sql_expr *term,
                        bool is_whole)
{
    if (!term || only_joins(term))
        return;
    for (size_t i = 0; term->kind == SQL_AND && i < term->args.count; i++)
        add_filters(filters, query, term->args.items[i], is_whole);
    if (term->kind == SQL_AND)
        return;
    json_t *filter = condition(query, term, 0);
    if (!is_whole)
        field_set_flag(filter, "in_part", true);
    json_array_append_new(filters, filter);
}

static void add_limit(json_t *filters, const sql_query *query, const sql_select *select)
{
    if (!select->limit && !select->offset)
        return;
    const sql_order *order = select->order_by.count > 0 ? select->order_by.items : NULL;
    const char *test = !order ? "first" : order->is_descending ? "highest" : "lowest";
    json_t *filter = json_pack("{ss s[]}", "test", test, "values");
    if (order)
        json_object_set_new(filter, "subject", operand(query, order->expr));
    if (select->limit)
        json_array_append_new(field(filter, "values"), operand(query, select->limit));
    if (select->offset)
        json_object_set_new(filter, "after", operand(query, select->offset));
    if (!bears_on_all(query, select))
        field_set_flag(filter, "in_part", true);
    json_array_append_new(filters, filter);
}

static json_t *filters_of(const sql_query *query)
{
    json_t *filters = json_array();
    for (size_t i = 0; i < query->selects.count; i++) {
        const sql_select *select = query->selects.items[i];
        bool is_whole = bears_on_all(query, select);
        for (size_t at = 0; at < select->joins.count; at++) {
            const sql_join *join = &select->joins.items[at];
            add_filters(filters, query, join->on, is_whole && join->kind == SQL_INNER);
        }
        add_filters(filters, query, select->where, is_whole);
        add_filters(filters, query, select->having, is_whole);
        add_limit(filters, query, select);
    }
    return filters;
}

/* Takes `item`. */
static void add_once(json_t *list, json_t *item)
{
    json_auto_t *added = item;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), added))
            return;
    if (json_array_size(list) <= ITEMS_MAX)
        json_array_append(list, added);
}

static json_t *tables_of(const sql_query *query)
{
    json_t *tables = json_array();
    for (size_t i = 0; i < query->sources.count; i++)
        if (query->sources.items[i]->table)
            add_once(tables, json_string(query->sources.items[i]->table->name));
    return tables;
}

static json_t *measures_of(const sql_query *query)
{
    json_t *found = json_array();
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *each = query->exprs.items[i];
        if (each->is_aggregate && each->select == query->root && each->clause == SQL_IN_OUTPUT)
            add_once(found, operand(query, each));
    }
    return found;
}

static json_t *groups_of(const sql_query *query)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < query->root->group_by.count; i++)
        add_once(groups, operand(query, query->root->group_by.items[i]));
    return groups;
}

json_t *sql_basis(const sql_query *query)
{
    if (!sql_is_resolved(query))
        return NULL;
    json_auto_t *basis =
        json_pack("{so so so so}", "tables", tables_of(query), "filters", filters_of(query),
                  "measures", measures_of(query), "groups", groups_of(query));
    const char *name;
    json_t *list;
    json_object_foreach (basis, name, list)
        if (json_array_size(list) > ITEMS_MAX)
            return NULL;
    return json_incref(basis);
}
