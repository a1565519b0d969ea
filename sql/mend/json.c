#include "sql/mend/json.h"
#include "common/text.h"

static bool is_operator_in(const sql_expr *expr, const char *const *symbols)
{
    return expr->kind == SQL_OPERATOR && expr->args.count == 2 && text_in(expr->text, symbols);
}

static bool has_keys_taken(const sql_expr *value)
{
    return is_operator_in(value->parent, SQL_WORDS("->", "->>", "#>", "#>>")) &&
           value->parent->args.items[0] == value;
}

/* NULL where text will do. A stored value of another type then fails the query, aloud. */
static const char *type_needed(const sql_expr *value)
{
    const sql_expr *use = value->parent;
    if (sql_is_call(use, "sum") || sql_is_call(use, "avg"))
        return use->args.count == 1 && use->args.items[0] == value ? "numeric" : NULL;
    if (!is_operator_in(use, SQL_WORDS("=", "<>", "<", "<=", ">", ">=")))
        return NULL;
    const sql_expr *other = use->args.items[use->args.items[0] == value];
    if (other->kind == SQL_BOOLEAN)
        return "boolean";
    return other->kind == SQL_NUMBER ? "numeric" : NULL;
}

static void mend_use(mender *self, const sql_expr *value)
{
    if (has_keys_taken(value)) {
        const char *as_json = text_equal(value->text, "->>") ? "->" : "#>";
        sql_replace(&self->edits, value->name.span, "%s", as_json);
        mender_say(self, "wrote %s for %s before a further JSON key", as_json, value->text);
        return;
    }
    const char *type = type_needed(value);
    if (!type)
        return;
    sql_replace(&self->edits, value->span, "CAST(%.*s AS %s)", SQL_TEXT(self, value->span), type);
    mender_say(self, "read a JSON value as %s", type);
}

void mend_json(mender *self)
{
    if (!self->language->has_strict_json)
        return;
    for (size_t i = 0; i < self->query->exprs.count && self->edits.count == 0; i++) {
        const sql_expr *expr = self->query->exprs.items[i];
        if (expr->parent && is_operator_in(expr, SQL_WORDS("->>", "#>>")))
            mend_use(self, expr);
    }
}
