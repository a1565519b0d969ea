#include "sql/bind.h"
#include "common/memory.h"
#include "sql/names.h"
#include "sql/parse/builder.h"
#include "sql/scope.h"
#include <string.h>

/* Each CTE of a chain can double the columns of the one before. */
enum { COLUMNS_MAX = 50000, DEPTH_MAX = 200 };

typedef LIST_OF(sql_field *) field_list;

typedef struct {
    sql_query *query;
    LIST_OF(const sql_select *) begun;
    size_t columns;
    size_t depth;
} binder;

static void bind_select(binder *self, sql_select *select, sql_select *outer);

static bool has_room(const binder *self)
{
    return self->columns < COLUMNS_MAX;
}

static sql_expr *add_implicit(binder *self, sql_kind kind, sql_expr *parent)
{
    sql_expr *expr = builder_new_expr(self->query, kind, parent->select, parent->clause);
    expr->is_implicit = true;
    expr->span = parent->span;
    expr->parent = parent;
    return *LIST_ADD(&parent->args) = expr;
}

static void add_implicit_column(binder *self, sql_expr *parent, const sql_field *field)
{
    sql_expr *column = add_implicit(self, SQL_COLUMN, parent);
    column->name.text = field->name;
    column->source = field->source;
    column->output = field->output;
    column->origin = field->origin;
    self->columns++;
}

static void expand_source(binder *self, sql_expr *star)
{
    for (size_t i = 0; i < star->source->fields.count && has_room(self); i++)
        add_implicit_column(self, star, &star->source->fields.items[i]);
}

static void bind_exprs(binder *self, const sql_exprs *exprs);

static void bind_expr(binder *self, sql_expr *expr)
{
    if (!expr || expr->is_implicit)
        return;
    sql_scope_bind(self->query, expr);
    bind_exprs(self, &expr->args);
    bind_exprs(self, &expr->modifiers);
    if (expr->subquery)
        bind_select(self, expr->subquery, expr->select);
    if (expr->kind == SQL_STAR && expr->source)
        expand_source(self, expr);
}

static void bind_exprs(binder *self, const sql_exprs *exprs)
{
    for (size_t i = 0; i < exprs->count; i++)
        bind_expr(self, exprs->items[i]);
}

/* It is bound here if it has not been, since one may name another that comes later. */
static const sql_cte *find_cte(binder *self, const sql_source *source)
{
    const sql_dialect *language = self->query->dialect;
    const sql_select *within = NULL;
    for (sql_select *owner = source->select; owner; within = owner, owner = owner->parent) {
        bool sees_all = owner->is_recursive || language->has_loose_ctes;
        for (size_t i = 0; i < owner->ctes.count; i++) {
            const sql_cte *cte = &owner->ctes.items[i];
            if (cte->select == within && !sees_all)
                break;
            if (sql_same_name(language, cte->name.text, source->name.text)) {
                bind_select(self, cte->select, owner->outer);
                return cte;
            }
        }
    }
    return NULL;
}

static void rename_fields(sql_source *source, const text_list *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (i == source->fields.count)
            LIST_ADD(&source->fields)->source = source;
        source->fields.items[i].name = names->items[i];
    }
}

static void offer_outputs(sql_source *source)
{
    const sql_select *inner = source->subquery;
    source->is_open = inner->is_open || inner->outputs.count == 0;
    for (size_t i = 0; i < inner->outputs.count; i++) {
        const sql_output *output = &inner->outputs.items[i];
        *LIST_ADD(&source->fields) = (sql_field){
            .name = output->name, .output = output, .origin = output->origin, .source = source};
    }
}

static void bind_named_source(binder *self, sql_source *source)
{
    const sql_cte *cte = source->schema.text ? NULL : find_cte(self, source);
    if (cte) {
        source->kind = SQL_CTE;
        source->subquery = cte->select;
        offer_outputs(source);
        rename_fields(source, &cte->renames);
        return;
    }
    const catalog_table *table =
        sql_table_in(self->query->catalog, source->schema.text, source->name.text);
    source->table = table;
    source->is_open = !table;
    source->fault = table ? SQL_SOUND : SQL_UNKNOWN_TABLE;
    for (size_t i = 0; table && i < table->columns.count; i++) {
        const catalog_column *column = &table->columns.items[i];
        *LIST_ADD(&source->fields) =
            (sql_field){.name = column->name, .origin = {source, table, column}, .source = source};
    }
}

static void bind_source(binder *self, sql_source *source)
{
    sql_select *select = source->select;
    if (source->kind == SQL_FUNCTION) {
        bind_exprs(self, &source->calls);
        source->is_open = true;
    } else if (source->kind == SQL_DERIVED) {
        bind_select(self, source->subquery, source->is_lateral ? select : select->outer);
        offer_outputs(source);
    } else {
        bind_named_source(self, source);
    }
    rename_fields(source, &source->renames);
    self->columns += source->fields.count;
}

/* Where the first unmerged field of that name stands in `shown`, among the sources at
 * [first, end). A NULL name matches any. */
static sql_field **find_shown(const binder *self, const field_list *shown, size_t first, size_t end,
                              const char *name)
{
    for (size_t i = 0; i < shown->count; i++) {
        const sql_field *field = shown->items[i];
        if (field->source->position >= first && field->source->position < end &&
            !field->is_merged && (!name || sql_same_name(self->query->dialect, field->name, name)))
            return &shown->items[i];
    }
    return NULL;
}

static void name_common_columns(const binder *self, sql_join *join, const field_list *shown)
{
    for (size_t i = 0; i < shown->count; i++) {
        const char *name = shown->items[i]->name;
        if (name && find_shown(self, shown, join->first, join->middle, name) == &shown->items[i] &&
            find_shown(self, shown, join->middle, join->end, name))
            text_list_add(&join->using_names, name);
    }
}

static bool any_open(const sql_select *select, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (select->sources.items[i]->is_open)
            return true;
    return false;
}

static void add_using_side(binder *self, sql_expr *equality, sql_field **found, const char *name,
                           bool may_exist)
{
    add_implicit_column(self, equality, found ? *found : &(sql_field){.name = name});
    if (!found && !may_exist)
        equality->args.items[equality->args.count - 1]->fault = SQL_UNKNOWN_COLUMN;
}

/* Gives a USING or NATURAL join its equalities, and merges each pair of columns. */
static void merge_columns(binder *self, sql_select *select, sql_join *join, field_list *shown)
{
    if (join->is_natural)
        name_common_columns(self, join, shown);
    if (join->using_names.count == 0)
        return;
    join->on = builder_new_expr(self->query, SQL_AND, select, SQL_IN_ON);
    join->on->is_implicit = true;
    sql_field **front = find_shown(self, shown, join->first, join->middle, NULL);
    for (size_t i = 0; i < join->using_names.count; i++) {
        const char *name = join->using_names.items[i];
        sql_field **left = find_shown(self, shown, join->first, join->middle, name);
        sql_field **right = find_shown(self, shown, join->middle, join->end, name);
        sql_expr *equality = add_implicit(self, SQL_OPERATOR, join->on);
        equality->text = "=";
        add_using_side(self, equality, left, name, any_open(select, join->first, join->middle));
        add_using_side(self, equality, right, name, any_open(select, join->middle, join->end));
        if (left && right)
            (*right)->is_merged = true;
        if (left && left >= front && !self->query->dialect->has_loose_joins) {
            sql_field *merged = *left; /* the standard puts it first in a star */
            memmove(front + 1, front, (size_t)(left - front) * sizeof *front);
            *front++ = merged;
        }
    }
}

/* Gives the fields in the order of a star. */
static field_list bind_from(binder *self, sql_select *select)
{
    field_list shown = {0};
    size_t joined = 0;
    for (size_t i = 0; i < select->sources.count && has_room(self); i++) {
        sql_source *source = select->sources.items[i];
        bind_source(self, source);
        for (size_t position = 0; position < source->fields.count; position++)
            *LIST_ADD(&shown) = &source->fields.items[position];
        for (; joined < select->joins.count && select->joins.items[joined].end == i + 1; joined++)
            merge_columns(self, select, &select->joins.items[joined], &shown);
    }
    return shown;
}

static const char *name_of(const binder *self, const sql_output *item)
{
    if (item->alias.text || item->name)
        return item->alias.text ? item->alias.text : item->name;
    const sql_expr *expr = item->expr;
    bool names_calls = self->query->dialect->names_outputs_by_call;
    while (names_calls && expr->kind == SQL_CAST)
        expr = expr->args.items[0];
    if (expr->kind == SQL_CALL)
        return names_calls ? expr->text : NULL;
    return expr->kind == SQL_COLUMN || expr->kind == SQL_STAR ? expr->name.text : NULL;
}

static void expand_star(binder *self, sql_expr *star, const field_list *shown)
{
    sql_select *select = star->select;
    for (size_t i = 0; !star->qualifier.text && i < shown->count && has_room(self); i++)
        if (!shown->items[i]->is_merged)
            add_implicit_column(self, star, shown->items[i]);
    select->is_open |= star->qualifier.text ? !star->source || star->source->is_open
                                            : any_open(select, 0, select->sources.count);
    for (size_t i = 0; i < star->args.count; i++) {
        sql_expr *column = star->args.items[i];
        *LIST_ADD(&select->outputs) =
            (sql_output){.name = column->name.text, .expr = column, .origin = column->origin};
    }
}

/* No output is listed until all are bound, so that one cannot name another. */
static void bind_outputs(binder *self, sql_select *select, const field_list *shown)
{
    for (size_t i = 0; i < select->items.count; i++)
        bind_expr(self, select->items.items[i].expr);
    for (size_t i = 0; i < select->items.count; i++) {
        sql_output *item = &select->items.items[i];
        item->name = name_of(self, item);
        item->origin = item->expr->origin;
        if (item->expr->kind == SQL_STAR && !item->expr->name.text)
            expand_star(self, item->expr, shown);
        else
            *LIST_ADD(&select->outputs) = *item;
    }
}

static void bind_simple(binder *self, sql_select *select)
{
    field_list shown = bind_from(self, select);
    bind_outputs(self, select, &shown);
    free(shown.items);
    for (size_t i = 0; i < select->joins.count; i++)
        bind_expr(self, select->joins.items[i].on);
    bind_expr(self, select->where);
    bind_exprs(self, &select->group_by);
    bind_expr(self, select->having);
    bind_exprs(self, &select->others);
}

/* The outputs are listed before the second arm is bound, which may read them by recursion. */
static void bind_set_operation(binder *self, sql_select *select)
{
    const sql_select *right = select->right;
    bind_select(self, select->left, select->outer);
    select->is_open = select->left->is_open;
    for (size_t i = 0; i < select->left->outputs.count; i++)
        *LIST_ADD(&select->outputs) = select->left->outputs.items[i];
    bind_select(self, select->right, select->outer);
    for (size_t i = 0; select->kind == SQL_UNION && i < select->outputs.count; i++) {
        sql_origin *origin = &select->outputs.items[i].origin;
        if (i >= right->outputs.count || right->outputs.items[i].origin.column != origin->column)
            *origin = (sql_origin){0};
    }
}

static bool begin(binder *self, const sql_select *select)
{
    for (size_t i = 0; i < self->begun.count; i++)
        if (self->begun.items[i] == select)
            return false;
    *LIST_ADD(&self->begun) = select;
    if (self->depth == DEPTH_MAX)
        self->columns = COLUMNS_MAX;
    return has_room(self);
}

static void bind_select(binder *self, sql_select *select, sql_select *outer)
{
    if (!begin(self, select))
        return;
    self->depth++;
    select->outer = outer;
    for (size_t i = 0; i < select->ctes.count; i++)
        bind_select(self, select->ctes.items[i].select, outer);
    if (select->left)
        bind_set_operation(self, select);
    else
        bind_simple(self, select);
    for (size_t i = 0; i < select->order_by.count; i++)
        bind_expr(self, select->order_by.items[i].expr);
    bind_expr(self, select->limit);
    bind_expr(self, select->offset);
    self->depth--;
}

bool sql_bind(sql_query *query)
{
    binder self = {.query = query};
    bind_select(&self, query->root, NULL);
    free(self.begun.items);
    return has_room(&self);
}
