/* The rows that are to come once, with the fixed values, must settle which row of every other
 * source goes with them. A source is settled once a unique key of it equals what is settled. */
#include "sql/doubt/repeats.h"
#include "sql/doubt/rules.h"
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const sql_select *select;
    const expr_list *fixed;
    sql_exprs conditions;
    source_set settled;
} joined_rows;

static bool is_windowed(const sql_expr *expr)
{
    return expr->is_windowed;
}

/* A window function is often there to pick one row of several. */
bool repeats_passes_rows_on(const sql_select *select)
{
    for (size_t i = 0; i < select->outputs.count; i++)
        if (expr_contains(select->outputs.items[i].expr, is_windowed))
            return false;
    return select->kind == SQL_PLAIN && !select->is_aggregated && !select->is_distinct &&
           !select->limit;
}

/* The table that a source is, or whose rows it only filters. */
static const catalog_table *table_behind(const sql_source *source)
{
    const sql_select *inner = source->subquery;
    if (!inner)
        return source->table;
    bool only_filters = inner->sources.count == 1 && repeats_passes_rows_on(inner);
    return only_filters ? inner->sources.items[0]->table : NULL;
}

/* Keys are those of table_behind, where there is one, and so are the names of their columns. */
static const char *name_in_source(const sql_expr *column)
{
    if (!table_behind(column->source))
        return column->name.text;
    return column->origin.column ? column->origin.column->name : NULL;
}

static bool is_column(const sql_expr *expr, const sql_source *source, const char *name)
{
    const char *own =
        expr->kind == SQL_COLUMN && expr->source == source ? name_in_source(expr) : NULL;
    return name && own && strcasecmp(own, name) == 0;
}

static bool is_fixed(const joined_rows *self, const sql_source *source, const char *name)
{
    for (size_t i = 0; i < self->fixed->count; i++)
        if (is_column(self->fixed->items[i], source, name))
            return true;
    return false;
}

static bool is_settled(const joined_rows *self, const sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN && expr->source && expr->source->select == self->select)
        return (self->settled & source_set_of(expr->source)) ||
               is_fixed(self, expr->source, name_in_source(expr));
    for (size_t i = 0; i < expr->args.count; i++)
        if (!is_settled(self, expr->args.items[i]))
            return false;
    return true;
}

static bool is_pinned(const joined_rows *self, const sql_source *source, const char *name)
{
    for (size_t i = 0; i < self->conditions.count; i++) {
        const sql_expr *each = self->conditions.items[i];
        for (size_t side = 0; sql_is_operator(each, "=") && side < each->args.count; side++)
            if (is_column(each->args.items[side], source, name) &&
                is_settled(self, each->args.items[each->args.count - 1 - side]))
                return true;
    }
    return is_fixed(self, source, name);
}

static bool are_pinned(const joined_rows *self, const sql_source *source, const text_list *key)
{
    for (size_t i = 0; i < key->count; i++)
        if (!is_pinned(self, source, key->items[i]))
            return false;
    return key->count > 0;
}

/* The names of the outputs that tell a subquery's rows apart. None if that is not known. */
static text_list key_of_subquery(const sql_source *source)
{
    const sql_select *inner = source->subquery;
    text_list key = {0};
    for (size_t i = 0; inner && i < source->fields.count; i++) {
        const sql_field *offered = &source->fields.items[i];
        const sql_expr *value = offered->output ? offered->output->expr : NULL;
        bool is_part = inner->is_distinct || (inner->group_by.count > 0 && value &&
                                              !expr_contains(value, expr_is_group_aggregate));
        if (is_part && offered->name)
            text_list_add(&key, offered->name);
    }
    return key;
}

static bool gives_one_row(const sql_select *select)
{
    return (select->is_aggregated && select->group_by.count == 0) ||
           (select->limit && text_equal(select->limit->text, "1"));
}

static bool has_pinned_key(const joined_rows *self, const sql_source *source)
{
    const catalog_table *stored = table_behind(source);
    if (!stored) {
        AUTO_TEXTS text_list key = key_of_subquery(source);
        return source->subquery &&
               (gives_one_row(source->subquery) || are_pinned(self, source, &key));
    }
    for (size_t i = 0; i < stored->columns.count; i++)
        if (catalog_is_unique(stored, &stored->columns.items[i]) &&
            is_pinned(self, source, stored->columns.items[i].name))
            return true;
    for (size_t i = 0; i < stored->unique_keys.count; i++)
        if (are_pinned(self, source, &stored->unique_keys.items[i].columns))
            return true;
    return are_pinned(self, source, &stored->primary_key);
}

static const sql_source *first_unsettled(joined_rows *self)
{
    const sql_source *unsettled = NULL;
    for (source_set before = 0; before != self->settled;) {
        before = self->settled;
        unsettled = NULL;
        for (size_t i = self->select->sources.count; i-- > 0;) {
            const sql_source *each = self->select->sources.items[i];
            if ((self->settled & source_set_of(each)) || has_pinned_key(self, each))
                self->settled |= source_set_of(each);
            else
                unsettled = each;
        }
    }
    return unsettled;
}

static const sql_source *find_child(const joined_rows *self)
{
    for (size_t i = 0; i < self->select->sources.count; i++) {
        const sql_source *each = self->select->sources.items[i];
        const catalog_table *stored = table_behind(each);
        if ((self->settled & source_set_of(each)) || !stored)
            continue;
        for (size_t key = 0; key < stored->foreign_keys.count; key++)
            if (are_pinned(self, each, &stored->foreign_keys.items[key].columns))
                return each;
    }
    return NULL;
}

repetition repeats_find(const sql_select *select, source_set once, const expr_list *fixed)
{
    joined_rows rows = {select, fixed, sql_conditions(select), once};
    const sql_source *unsettled = first_unsettled(&rows);
    const sql_source *child = unsettled ? find_child(&rows) : NULL;
    free(rows.conditions.items);
    return (repetition){child ? child : unsettled, child != NULL};
}

bool repeats_append_identity(buffer *out, const sql_query *query, const sql_source *source)
{
    const catalog_table *stored = source->table;
    AUTO_TEXTS text_list names = key_of_subquery(source);
    for (size_t i = 0; stored && i < stored->primary_key.count; i++) {
        const catalog_column *part = catalog_find_column(stored, stored->primary_key.items[i]);
        text_list_add(&names, part ? part->sql_name : stored->primary_key.items[i]);
    }
    for (size_t i = 0; stored && names.count == 0 && i < stored->columns.count; i++)
        if (catalog_is_unique(stored, &stored->columns.items[i]))
            text_list_add(&names, stored->columns.items[i].sql_name);
    if (stored && names.count == 0 && query->dialect->row_ids && query->dialect->row_ids[0])
        text_list_add(&names, query->dialect->row_ids[0]);

    sql_span label = source->alias.text ? source->alias.span : source->name.span;
    for (size_t i = 0; i < names.count; i++)
        buffer_printf(out, "%s%.*s.%s", out->size ? ", " : "", SQL_TEXT(query, label),
                      names.items[i]);
    return names.count > 0;
}
