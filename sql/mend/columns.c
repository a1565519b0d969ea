#include "sql/mend/columns.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/joins.h"
#include "sql/mend/near.h"
#include "sql/mend/spelling.h"
#include "sql/names.h"
#include "sql/scope.h"
#include <strings.h>

typedef LIST_OF(const sql_source *) source_list;

static bool is_listed(const source_list *sources, const sql_source *source)
{
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i] == source)
            return true;
    return false;
}

/* The sources that have the column, in the nearest scope where any has. */
static source_list owners_of(const mender *self, const sql_expr *column)
{
    source_list owners = {0};
    for (const sql_select *select = column->select; select && owners.count == 0;
         select = select->outer) {
        sql_scope scope = sql_scope_of(self->query, column, select);
        for (size_t i = scope.first; i < scope.end; i++)
            if (sql_source_field(self->query, select->sources.items[i], column->name.text))
                *LIST_ADD(&owners) = select->sources.items[i];
    }
    return owners;
}

/* A column of one use of a table. */
typedef struct {
    const sql_source *source;
    const char *name;
} place;

typedef LIST_OF(place) place_list;

static bool has_place(const mender *self, const place_list *places, place wanted)
{
    for (size_t i = 0; i < places->count; i++)
        if (places->items[i].source == wanted.source &&
            sql_same_name(self->language, places->items[i].name, wanted.name))
            return true;
    return false;
}

static bool follow_link(const mender *self, place_list *equal, const sql_expr *link)
{
    if (!sql_is_link(link))
        return false;
    place left = {link->args.items[0]->source, link->args.items[0]->name.text};
    place right = {link->args.items[1]->source, link->args.items[1]->name.text};
    bool has_left = has_place(self, equal, left);
    if (has_left == has_place(self, equal, right))
        return false;
    *LIST_ADD(equal) = has_left ? right : left;
    return true;
}

static bool joins_make_equal(const mender *self, const source_list *owners, const char *name)
{
    sql_exprs terms = sql_conditions(owners->items[0]->select);
    place_list equal = {0};
    *LIST_ADD(&equal) = (place){owners->items[0], name};
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < terms.count; i++)
            grew |= follow_link(self, &equal, terms.items[i]);
    }
    bool all = true;
    for (size_t i = 0; i < owners->count; i++)
        all &= has_place(self, &equal, (place){owners->items[i], name});
    free(equal.items);
    free(terms.items);
    return all;
}

/* The one owner, or any of several that hold the same value. Across an outer join they differ where
 * nothing matched, which count(id) and `id IS NULL` may be about; elsewhere the kept side is meant.
 */
static const sql_source *choose_owner(const mender *self, const sql_expr *column,
                                      const source_list *owners)
{
    if (owners->count <= 1)
        return owners->count ? owners->items[0] : NULL;
    if (!joins_make_equal(self, owners, column->name.text))
        return NULL;
    const sql_source *kept = NULL;
    bool any_optional = false;
    for (size_t i = 0; i < owners->count; i++) {
        any_optional |= owners->items[i]->is_optional;
        if (!kept && !owners->items[i]->is_optional)
            kept = owners->items[i];
    }
    return any_optional && column->parent && column->parent->kind != SQL_IN &&
                   !sql_is_operator(column->parent, "=")
               ? NULL
               : kept;
}

static const sql_expr *other_side(const sql_expr *column)
{
    const sql_expr *parent = column->parent;
    if (!parent || parent->kind != SQL_OPERATOR || parent->args.count != 2)
        return NULL;
    return parent->args.items[parent->args.items[0] == column];
}

static bool move_to(mender *self, const sql_expr *column, const sql_source *owner, const char *why)
{
    if (!owner || !mender_qualify(self, column, owner))
        return false;
    AUTO_FREE char *label = mender_label(self, owner);
    mender_say(self, "read %.*s as %s.%.*s, %s", SQL_TEXT(self, column->span), label,
               SQL_TEXT(self, column->name.span), why);
    return true;
}

/* `ON id = id` and `ON a.id = id` mean the two tables that have it. */
static bool mend_bare_link(mender *self, const sql_expr *column, const source_list *owners)
{
    const sql_expr *other = other_side(column);
    if (!other || owners->count != 2 || !sql_is_operator(column->parent, "=") ||
        other->kind != SQL_COLUMN ||
        !sql_same_name(self->language, other->name.text, column->name.text))
        return false;
    if (other->fault != SQL_AMBIGUOUS && !is_listed(owners, other->source))
        return false;
    return move_to(self, column, owners->items[other->source == owners->items[0]],
                   "so that it is not compared with itself");
}

static bool mend_ambiguous(mender *self, const sql_expr *column, const source_list *owners)
{
    if (column->qualifier.text) /* two sources have one label */
        return false;
    return mend_bare_link(self, column, owners) ||
           move_to(self, column, choose_owner(self, column, owners),
                   "which the join makes equal to the others of that name");
}

static bool is_selected(const mender *self, const sql_select *select, place wanted)
{
    for (size_t i = 0; i < select->items.count; i++) {
        const sql_expr *item = select->items.items[i].expr;
        if (item->kind == SQL_COLUMN && item->source == wanted.source &&
            sql_same_name(self->language, item->name.text, wanted.name))
            return true;
    }
    return false;
}

/* Nobody means to select a column twice, or to have a subquery give the outer row's own value. */
static bool would_be_idle(const mender *self, const sql_expr *column, const sql_source *owner)
{
    if (column->clause != SQL_IN_OUTPUT)
        return false;
    return owner->select != column->select ||
           (!column->parent &&
            is_selected(self, column->select, (place){owner, column->name.text}));
}

/* Moving it must not leave a column compared with itself, or a join that joins nothing. */
static bool mend_wrong_alias(mender *self, const sql_expr *column, const source_list *owners)
{
    const sql_source *owner = choose_owner(self, column, owners);
    if (!owner || would_be_idle(self, column, owner))
        return false;
    const sql_expr *other = other_side(column);
    if (other && other->kind == SQL_COLUMN &&
        (column->clause == SQL_IN_ON
             ? sql_is_operator(column->parent, "=") && other->fault == SQL_SOUND
             : sql_same_name(self->language, other->name.text, column->name.text)) &&
        is_listed(owners, other->source))
        return false;
    return move_to(self, column, owner, "the table that has it");
}

static size_t tables_with(const source_catalog *catalog, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < catalog->tables.count; i++)
        count += sql_column_named(&catalog->tables.items[i], name) != NULL;
    return count;
}

static void offer_fields(near_choice *choice, const sql_source *source, const char *name)
{
    for (size_t i = 0; i < source->fields.count; i++) {
        const sql_field *field = &source->fields.items[i];
        if (field->name && !field->is_merged)
            near_offer(choice, field, near_name(name, field->name, source->table));
    }
}

/* `source` is NULL for a bare name. */
static bool mend_near_miss(mender *self, const sql_expr *column, const sql_source *source,
                           nearness least)
{
    near_choice choice = {0};
    sql_scope scope = sql_scope_of(self->query, column, column->select);
    if (source)
        offer_fields(&choice, source, column->name.text);
    for (size_t i = scope.first; !source && i < scope.end; i++)
        offer_fields(&choice, scope.select->sources.items[i], column->name.text);
    const sql_field *field = choice.best;
    if (!field || choice.level < least)
        return false;
    const sql_expr *other = other_side(column);
    if (other && other->source == field->source &&
        sql_same_name(self->language, other->name.text, field->name))
        return false; /* it would be compared with itself */
    bool is_stored = field->source->table && field->source->renames.count == 0;
    AUTO_FREE char *name =
        is_stored ? text_copy(field->origin.column->sql_name) : sql_quote(field->name, '"');
    mender_say(self, "read the column %.*s as %s", SQL_TEXT(self, column->name.span), name);
    return sql_replace(&self->edits, column->name.span, "%s", name);
}

/* The one source in scope whose table, or else whose label, the qualifier nearly names. */
static const sql_source *source_named(const mender *self, const sql_expr *column)
{
    near_choice choice = {0};
    for (const sql_select *select = column->select; select && choice.level == NEAR_NOT;
         select = select->outer) {
        sql_scope scope = sql_scope_of(self->query, column, select);
        for (size_t i = scope.first; i < scope.end; i++) {
            const sql_source *source = select->sources.items[i];
            const char *name = source->table ? sql_table_own_name(source->table) : source->label;
            if (name)
                near_offer(&choice, source, near_name(column->qualifier.text, name, NULL));
        }
    }
    bool is_other_table = sql_table_named(self->catalog, column->qualifier.text) != NULL;
    return is_other_table && choice.level != NEAR_LAYOUT ? NULL : choice.best;
}

static bool mend_qualifier(mender *self, const sql_expr *column, const source_list *owners)
{
    if (move_to(self, column, source_named(self, column), "as the query calls that table") ||
        mend_missing_join(self, column, NULL))
        return true;
    /* An alias that was never given may stand for a table that was never joined. */
    return tables_with(self->catalog, column->name.text) <= owners->count &&
           mend_wrong_alias(self, column, owners);
}

/* Whether the source has a column that may be the one meant: owner_name or first_name for `name`.
 * A key to another table is none, as product_id is no `id`. */
static bool has_rival(const sql_source *source, const char *name)
{
    for (size_t i = 0; source && i < source->fields.count; i++) {
        const char *own = source->fields.items[i].name;
        if (own && (near_name(name, own, source->table) != NEAR_NOT ||
                    (near_is_kind_of(own, name) && strcasecmp(name, "id") != 0)))
            return true;
    }
    return false;
}

static bool mend_unknown(mender *self, const sql_expr *column, const source_list *owners)
{
    const sql_source *source = sql_scope_labelled(self->query, column, column->qualifier.text);
    const sql_select *select = column->select;
    const sql_source *sole = select->sources.count == 1 ? select->sources.items[0] : NULL;
    const sql_source *meant = source ? source : sole;
    if (mend_near_miss(self, column, source, NEAR_LAYOUT) ||
        (meant && mend_key_name(self, column, meant)))
        return true;
    /* There are two readings if a column here has nearly the name of one elsewhere. */
    bool is_disputed = has_rival(meant, column->name.text);
    if (source && ((!is_disputed && mend_wrong_alias(self, column, owners)) ||
                   mend_join_condition(self, column, source)))
        return true;
    /* A real column of another table is no slip of the pen. */
    if (tables_with(self->catalog, column->name.text) == 0)
        return mend_near_miss(self, column, source, NEAR_TYPO);
    return !is_disputed && mend_missing_join(self, column, source);
}

static bool names_an_output(const mender *self, const sql_expr *column)
{
    const sql_select *select = column->select;
    for (size_t i = 0; column->clause != SQL_IN_OUTPUT && i < select->items.count; i++)
        if (!column->qualifier.text &&
            sql_same_name(self->language, select->items.items[i].alias.text, column->name.text))
            return true;
    return false;
}

static bool mend_column(mender *self, const sql_expr *column)
{
    source_list owners = owners_of(self, column);
    bool is_mended = false;
    if (column->fault == SQL_AMBIGUOUS)
        is_mended = mend_ambiguous(self, column, &owners);
    else if (column->fault == SQL_UNKNOWN_QUALIFIER)
        is_mended = mend_qualifier(self, column, &owners);
    else if (!names_an_output(self, column) && !spelling_is_unit(column))
        is_mended = mend_unknown(self, column, &owners);
    free(owners.items);
    return is_mended;
}

/* Conditions of joins go first, since the other rules rely on them. */
void mend_columns(mender *self)
{
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < self->query->exprs.count; i++) {
            const sql_expr *expr = self->query->exprs.items[i];
            if (expr->kind == SQL_COLUMN && expr->fault != SQL_SOUND && !expr->is_implicit &&
                (expr->clause == SQL_IN_ON) == (pass == 0) && mend_column(self, expr))
                return;
        }
    }
}
