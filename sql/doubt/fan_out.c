/* A sum or an average in which a join repeats the rows that are added up.
 *
 * The rows that the aggregate reads, with the values of GROUP BY, must settle which row of every
 * other source goes with them. A source is settled once a unique key of it equals what is settled.
 */
#include "sql/doubt/rules.h"
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

typedef uint64_t source_set; /* by position in one FROM */

typedef struct {
    const sql_select *select;
    sql_exprs conditions;
    source_set settled;
} joined_rows;

static source_set set_of(const sql_source *source)
{
    return (source_set)1 << source->position;
}

static bool is_test_of_choice(const sql_expr *choice, size_t index)
{
    if (expr_calls(choice, SQL_WORDS("iif", "if")))
        return index == 0;
    if (choice->kind != SQL_CASE)
        return false;
    size_t first_when = choice->has_subject;
    return index < first_when || ((index - first_when) % 2 == 0 && index + 1 < choice->args.count);
}

/* The sources whose values are added up. What only decides whether to add is none of them, so a sum
 * of tests, which counts joined rows, has none. */
static source_set amounts_in(const sql_expr *expr, const sql_select *select)
{
    if (expr->kind == SQL_COLUMN)
        return expr->source && expr->source->select == select ? set_of(expr->source) : 0;
    bool is_arithmetic = expr->kind == SQL_OPERATOR &&
                         text_in(expr->text, SQL_WORDS("+", "-", "*", "/", "->>", "->"));
    if (!is_arithmetic && expr->kind != SQL_CALL && expr->kind != SQL_CAST &&
        expr->kind != SQL_CASE)
        return 0;
    source_set found = 0;
    for (size_t i = 0; i < expr->args.count; i++)
        if (!is_test_of_choice(expr, i))
            found |= amounts_in(expr->args.items[i], select);
    return found;
}

static bool is_column(const sql_expr *expr, const sql_source *source, const char *name)
{
    return expr->kind == SQL_COLUMN && expr->source == source && name && expr->name.text &&
           strcasecmp(expr->name.text, name) == 0;
}

static bool is_grouped_by(const sql_select *select, const sql_source *source, const char *name)
{
    for (size_t i = 0; i < select->group_by.count; i++)
        if (is_column(sql_behind_alias(select->group_by.items[i]), source, name))
            return true;
    return false;
}

static bool is_settled(const joined_rows *self, const sql_expr *expr)
{
    if (expr->kind == SQL_COLUMN && expr->source && expr->source->select == self->select)
        return (self->settled & set_of(expr->source)) ||
               is_grouped_by(self->select, expr->source, expr->name.text);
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
    return is_grouped_by(self->select, source, name);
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
    const catalog_table *stored = source->table;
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
            if ((self->settled & set_of(each)) || has_pinned_key(self, each))
                self->settled |= set_of(each);
            else
                unsettled = each;
        }
    }
    return unsettled;
}

/* A source that is joined by a foreign key of its own, and so by the keys has many rows for one. */
static const sql_source *find_child(const joined_rows *self)
{
    for (size_t i = 0; i < self->select->sources.count; i++) {
        const sql_source *each = self->select->sources.items[i];
        if ((self->settled & set_of(each)) || !each->table)
            continue;
        for (size_t key = 0; key < each->table->foreign_keys.count; key++)
            if (are_pinned(self, each, &each->table->foreign_keys.items[key].columns))
                return each;
    }
    return NULL;
}

/* Appends the columns that tell the source's rows apart. False when there are none. */
static bool append_identity(buffer *out, const sql_query *query, const sql_source *source)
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

static look_outcome look_for_repeats(const sql_answer *answer, const sql_expr *total,
                                     source_set added)
{
    const sql_select *select = total->select;
    AUTO_BUFFER buffer identity = {0};
    for (size_t i = 0; i < select->sources.count; i++)
        if ((added & set_of(select->sources.items[i])) &&
            !append_identity(&identity, answer->query, select->sources.items[i]))
            return LOOK_UNKNOWN;
    const sql_expr *amount = total->args.items[0];
    bool may_add_zero =
        amount->kind != SQL_COLUMN && !sql_is_call(total, "avg") &&
        (amount->kind == SQL_CASE || expr_calls(amount, SQL_WORDS("coalesce", "ifnull", "iif")));
    AUTO_FREE char *counts = text_format("(%.*s) %s", SQL_TEXT(answer->query, amount->span),
                                         may_add_zero ? "<> 0" : "IS NOT NULL");
    return look_in_select(&answer->looker, answer->query, select,
                          (look_for){counts, identity.data, "count(*) > 1"});
}

static const char *name_of(const sql_source *source)
{
    if (source->table)
        return source->table->name;
    return source->label ? source->label : "a subquery";
}

static void check_total(const sql_answer *answer, const sql_expr *total, doubt_list *found)
{
    source_set added = amounts_in(total->args.items[0], total->select);
    if (!added)
        return;
    joined_rows rows = {total->select, sql_conditions(total->select), added};
    const sql_source *repeater = first_unsettled(&rows);
    const sql_source *child = repeater ? find_child(&rows) : NULL;
    free(rows.conditions.items);
    if (!repeater)
        return;
    look_outcome repeats = look_for_repeats(answer, total, added);
    if (repeats == LOOK_NOTHING || (repeats == LOOK_UNKNOWN && !child))
        return;
    const char *owner = name_of(total->select->sources.items[__builtin_ctzll(added)]);
    const char *other = name_of(child ? child : repeater);
    doubt_add(found, DOUBT_FAN_OUT,
              "%s %s some rows of %s more than once, because the join repeats each for every "
              "matching row of %s. To take each once, aggregate %s in a subquery before the join, "
              "or test it with EXISTS.",
              excerpt_of(answer->query, total->span).text,
              repeats == LOOK_FOUND ? "takes" : "may take", owner, other, other);
}

void doubt_fan_out(const sql_answer *answer, doubt_list *found)
{
    const sql_exprs *all = &answer->query->exprs;
    for (size_t i = 0; i < all->count && !doubts_have(found, DOUBT_FAN_OUT); i++) {
        const sql_expr *each = all->items[i];
        if (expr_calls(each, SQL_WORDS("sum", "avg", "total")) && !each->is_distinct &&
            !each->is_windowed && each->args.count == 1 && each->select->sources.count > 1)
            check_total(answer, each, found);
    }
}
