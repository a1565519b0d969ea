#include "sql/mend/joins.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/near.h"
#include "sql/mend/routes.h"
#include "sql/names.h"
#include "sql/scope.h"
#include <strings.h>

bool mend_key_name(mender *self, const sql_expr *column, const sql_source *source)
{
    if (!source->table)
        return false;
    key_hops hops = hops_from(self->catalog, source->table);
    const catalog_column *meant = NULL;
    bool is_sure = true;
    for (size_t i = 0; i < hops.count; i++) {
        const key_hop *hop = &hops.items[i];
        /* A plain `id` says nothing of whose it is. */
        if (hop->to_columns->count > 1 || strcasecmp(hop->to_columns->items[0], "id") == 0 ||
            strcasecmp(hop->to_columns->items[0], column->name.text) != 0)
            continue;
        const catalog_column *own = sql_column_named(hop->from, hop->from_columns->items[0]);
        /* manager_id refers to an employee, but is not another name for the employee's id. */
        is_sure &= (!meant || meant == own) &&
                   (hop->is_forward || near_names_table(column->name.text, hop->from));
        meant = own;
    }
    free(hops.items);
    if (!meant || !is_sure)
        return false;
    AUTO_FREE char *mended = mender_column(self, source, meant->sql_name);
    mender_say(self, "read %.*s as %s, which a key makes the same", SQL_TEXT(self, column->span),
               mended);
    return sql_replace(&self->edits, column->span, "%s", mended);
}

/* A join on an attribute, such as a city, is no attempt at the key. */
static bool is_attribute(const sql_expr *side)
{
    return side->origin.column && !sql_origin_is_key(side->origin);
}

bool mend_join_condition(mender *self, const sql_expr *column, const sql_source *source)
{
    const sql_expr *equality = column->parent;
    if (column->clause != SQL_IN_ON || !sql_is_operator(equality, "=") || equality->parent ||
        equality->args.count != 2)
        return false;
    const sql_expr *side = equality->args.items[equality->args.items[0] == column];
    const sql_source *other =
        side->source ? side->source : sql_scope_labelled(self->query, side, side->qualifier.text);
    if (!other || !other->table || !source->table || other->table == source->table ||
        is_attribute(side))
        return false;
    key_hops hops = hops_from(self->catalog, source->table);
    AUTO_FREE char *from = mender_label(self, source);
    AUTO_FREE char *to = mender_label(self, other);
    AUTO_BUFFER buffer condition = {0};
    size_t count = 0;
    for (size_t i = 0; i < hops.count; i++)
        if (hops.items[i].to == other->table && count++ == 0)
            hop_append_condition(&condition, &hops.items[i], from, to);
    free(hops.items);
    if (count != 1)
        return false;
    mender_say(self, "joined on the key %s, since there is no %.*s", buffer_text(&condition),
               SQL_TEXT(self, column->span));
    return sql_replace(&self->edits, equality->span, "%s", buffer_text(&condition));
}

static bool supplies(const route *way, const sql_expr *column)
{
    const catalog_table *table = route_end(way);
    if (way->length == 0 || !sql_column_named(table, column->name.text))
        return false;
    if (column->fault == SQL_UNKNOWN_QUALIFIER)
        return strcasecmp(sql_table_own_name(table), column->qualifier.text) == 0;
    /* The far end of a key only repeats the near one, which is then no rival. */
    const key_hop *last = &way->hops[way->length - 1];
    return strcasecmp(last->to_columns->items[0], column->name.text) != 0 ||
           !sql_column_named(last->from, column->name.text);
}

static bool find_route(const mender *self, const sql_expr *column, sql_source *const *starts,
                       size_t count, route *out)
{
    route_list routes = routes_from(self->catalog, starts, count, ROUTES_TO_ONE);
    size_t found = 0;
    for (size_t i = 0; i < routes.count; i++)
        if (supplies(&routes.items[i], column) && found++ == 0)
            *out = routes.items[i];
    free(routes.items);
    return found == 1 && !out->has_rival;
}

static bool is_in_from(const sql_select *select, const catalog_table *table)
{
    for (size_t i = 0; i < select->sources.count; i++)
        if (select->sources.items[i]->table == table)
            return true;
    return false;
}

static bool brings_name(const route *way, const char *name)
{
    for (size_t i = 0; i < way->length; i++)
        if (sql_column_named(way->hops[i].to, name))
            return true;
    return false;
}

static bool lies_within(const sql_select *inner, const sql_select *select)
{
    while (inner && inner != select)
        inner = inner->outer;
    return inner != NULL;
}

static void keep_star(mender *self, const sql_expr *star)
{
    const sql_select *select = star->select;
    AUTO_BUFFER buffer stars = {0};
    for (size_t i = 0; i < select->sources.count; i++) {
        AUTO_FREE char *one = mender_column(self, select->sources.items[i], "*");
        buffer_printf(&stars, "%s%s", i ? ", " : "", one);
    }
    sql_replace(&self->edits, star->span, "%s", buffer_text(&stars));
}

/* The new tables must not change what a star or a bare name meant. */
static void keep_meanings(mender *self, const sql_select *select, const route *way)
{
    for (size_t i = 0; i < self->query->exprs.count; i++) {
        const sql_expr *expr = self->query->exprs.items[i];
        if (expr->is_implicit || expr->qualifier.text || !lies_within(expr->select, select))
            continue;
        if (expr->kind == SQL_STAR && !expr->source && expr->select == select)
            keep_star(self, expr);
        else if (expr->kind == SQL_COLUMN && expr->source &&
                 lies_within(select, expr->source->select) && brings_name(way, expr->name.text))
            mender_qualify(self, expr, expr->source);
    }
}

/* A join binds more tightly than a comma, so it goes before the next one. */
static size_t place_for_join(const mender *self, const sql_source *start)
{
    const sql_token *token = sql_token_at(self->tokens, start->select->from.start);
    while (token->span.start < start->select->from.end &&
           (token->span.start < start->span.end || !sql_token_is(token, ",")))
        token = token->partner + 1;
    return token[-1].span.end;
}

/* A plain join would lose the rows whose key is NULL or leads nowhere, as it may where the key is
 * inferred or not enforced, or where row-level security hides its other end. */
static void add_joins(mender *self, const route *way, bool needs_inner)
{
    AUTO_FREE char *start = mender_label(self, way->start);
    for (size_t i = 0; i < way->length; i++) {
        const key_hop *hop = &way->hops[i];
        AUTO_BUFFER buffer condition = {0};
        hop_append_condition(&condition, hop, i ? hop->from->sql_name : start, hop->to->sql_name);
        sql_replace(&self->edits, SQL_AT(place_for_join(self, way->start)), " %s %s ON %s",
                    needs_inner ? "JOIN" : "LEFT JOIN", hop->to->sql_name, buffer_text(&condition));
        mender_say(self, "joined %s on %s", hop->to->sql_name, buffer_text(&condition));
    }
}

static bool has_outer_join(const sql_select *select)
{
    for (size_t i = 0; i < select->joins.count; i++)
        if (select->joins.items[i].kind != SQL_INNER)
            return true;
    return false;
}

bool mend_missing_join(mender *self, const sql_expr *column, const sql_source *source)
{
    const sql_select *select = source ? source->select : column->select;
    /* The new join comes last, where few dialects let an earlier ON see it. */
    bool is_in_on = column->clause == SQL_IN_ON && column->select == select;
    if (is_in_on && (!self->language->has_loose_joins || has_outer_join(select)))
        return false;
    route way;
    bool is_found =
        source && find_route(self, column, &select->sources.items[source->position], 1, &way);
    if (!is_found &&
        (is_in_on || !find_route(self, column, select->sources.items, select->sources.count, &way)))
        return false;
    for (size_t i = 0; i < way.length; i++)
        if (is_in_from(select, way.hops[i].to))
            return false;
    if (column->fault != SQL_UNKNOWN_QUALIFIER)
        sql_replace(&self->edits, column->span, "%s.%s", route_end(&way)->sql_name,
                    sql_column_named(route_end(&way), column->name.text)->sql_name);
    keep_meanings(self, select, &way);
    add_joins(self, &way, is_in_on);
    return true;
}
