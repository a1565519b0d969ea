#include "sql/scope.h"
#include <stdlib.h>

const sql_field *sql_source_field(const sql_query *query, const sql_source *source,
                                  const char *name)
{
    for (size_t i = 0; i < source->fields.count; i++)
        if (sql_same_name(query->dialect, source->fields.items[i].name, name))
            return &source->fields.items[i];
    return NULL;
}

static bool contains(sql_span outer, sql_span inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

sql_scope sql_scope_of(const sql_query *query, const sql_expr *expr, const sql_select *select)
{
    for (size_t i = 0; i < select->sources.count; i++)
        if (contains(select->sources.items[i]->body, expr->span))
            return (sql_scope){select, 0, i};
    for (size_t i = 0; i < select->joins.count && !query->dialect->has_loose_joins; i++) {
        const sql_join *join = &select->joins.items[i];
        if (join->on && contains(join->on->span, expr->span))
            return (sql_scope){select, join->first, join->end};
    }
    return (sql_scope){select, 0, select->sources.count};
}

static bool is_row_id(const sql_dialect *language, const char *name)
{
    for (const char *const *id = language->row_ids; *id; id++)
        if (sql_same_name(language, *id, name))
            return true;
    return false;
}

/* What a search among some sources found. */
typedef struct {
    const sql_field *field;
    size_t count;
    const sql_source *labelled; /* by the qualifier */
    const sql_source *possible; /* may have the column without listing it */
} sighting;

static sighting search(const sql_query *query, sql_scope scope, const sql_expr *expr)
{
    sighting found = {0};
    const char *qualifier = expr->qualifier.text;
    for (size_t i = scope.first; i < scope.end; i++) {
        const sql_source *source = scope.select->sources.items[i];
        if (qualifier && !sql_same_name(query->dialect, source->label, qualifier))
            continue;
        if (qualifier)
            found.labelled = source;
        if (source->is_open || (source->table && is_row_id(query->dialect, expr->name.text)))
            found.possible = source;
        const sql_field *field = sql_source_field(query, source, expr->name.text);
        if (field && !found.field)
            found.field = field;
        found.count += field && (qualifier || !field->is_merged);
    }
    return found;
}

static bool bind_output(sql_expr *expr, const sql_output *output)
{
    if (output) {
        expr->output = output;
        expr->origin = output->origin;
    }
    return output != NULL;
}

/* SQLite looks only at what AS or a star has named, except after a set operation. */
static const sql_output *output_named(const sql_query *query, const sql_select *select,
                                      const char *name)
{
    bool needs_alias = query->dialect->has_loose_aliases && !select->left;
    for (size_t i = 0; i < select->outputs.count; i++) {
        const sql_output *output = &select->outputs.items[i];
        if (sql_same_name(query->dialect, output->name, name) &&
            (!needs_alias || output->alias.text || output->expr->is_implicit))
            return output;
    }
    return NULL;
}

static bool is_whole_key(const sql_expr *expr)
{
    return !expr->parent && (expr->clause == SQL_IN_ORDER_BY || expr->clause == SQL_IN_GROUP_BY);
}

static bool bind_in(const sql_query *query, const sql_select *select, sql_expr *expr)
{
    sighting found = search(query, sql_scope_of(query, expr, select), expr);
    if (found.count > 1) {
        expr->fault = SQL_AMBIGUOUS;
        return true;
    }
    if (found.field) {
        expr->source = found.field->source;
        expr->output = found.field->output;
        expr->origin = found.field->origin;
        expr->fault = SQL_SOUND;
        return true;
    }
    bool sees_aliases = !expr->qualifier.text && (query->dialect->has_loose_aliases ||
                                                  (is_whole_key(expr) && select == expr->select));
    if ((sees_aliases && bind_output(expr, output_named(query, select, expr->name.text))) ||
        found.possible) {
        expr->source = expr->output ? NULL : found.possible;
        expr->fault = SQL_SOUND;
        return true;
    }
    if (found.labelled)
        expr->fault = SQL_UNKNOWN_COLUMN;
    return found.labelled && !query->dialect->has_loose_aliases;
}

/* SQLite matches the key of a set operation's ORDER BY in any of its arms. */
static bool bind_in_arms(const sql_query *query, const sql_select *select, sql_expr *expr)
{
    if (select->left)
        return bind_in_arms(query, select->left, expr) || bind_in_arms(query, select->right, expr);
    return bind_in(query, select, expr);
}

const sql_source *sql_scope_labelled(const sql_query *query, const sql_expr *expr,
                                     const char *label)
{
    for (const sql_select *select = expr->select; select; select = select->outer) {
        sql_scope scope = sql_scope_of(query, expr, select);
        for (size_t i = scope.first; i < scope.end; i++)
            if (sql_same_name(query->dialect, select->sources.items[i]->label, label))
                return select->sources.items[i];
    }
    return NULL;
}

static void bind_column(const sql_query *query, sql_expr *expr)
{
    const sql_dialect *language = query->dialect;
    bool is_bare = !expr->qualifier.text;
    if (is_bare && is_whole_key(expr) && expr->clause == SQL_IN_ORDER_BY &&
        bind_output(expr, output_named(query, expr->select, expr->name.text)))
        return;
    expr->fault = is_bare ? SQL_UNKNOWN_COLUMN : SQL_UNKNOWN_QUALIFIER;
    if (expr->select->left && language->has_loose_aliases &&
        bind_in_arms(query, expr->select, expr))
        return;
    for (const sql_select *select = expr->select; select; select = select->outer)
        if (bind_in(query, select, expr))
            return;
    if (is_bare && language->has_whole_rows &&
        (expr->source = sql_scope_labelled(query, expr, expr->name.text))) {
        expr->kind = SQL_STAR;
        expr->fault = SQL_SOUND;
    } else if (is_bare && expr->name.quote == '"' && language->quotes_may_be_text) {
        expr->fault = SQL_QUOTED_TEXT;
    }
}

void sql_scope_bind(const sql_query *query, sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN) {
        bind_column(query, expr);
    } else if (expr->kind == SQL_STAR && expr->qualifier.text) {
        expr->source = sql_scope_labelled(query, expr, expr->qualifier.text);
        expr->fault = expr->source ? SQL_SOUND : SQL_UNKNOWN_QUALIFIER;
    } else if (expr->kind == SQL_NUMBER && is_whole_key(expr)) {
        size_t position = strtoul(expr->text, NULL, 10) - 1;
        if (position < expr->select->outputs.count && !expr->select->is_open)
            bind_output(expr, &expr->select->outputs.items[position]);
    }
}
