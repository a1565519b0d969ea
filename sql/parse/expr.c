#include "sql/parse/expr.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/inspect.h"
#include "sql/marks.h"
#include <ctype.h>
#include <string.h>

/* What a node's builder is given. */
typedef struct {
    builder *build;
    const tree *node;
    const sql_token *token; /* at the node's location */
    sql_expr *expr;
} site;

static void extend(const site *at, sql_span span)
{
    at->expr->span = builder_cover(at->build, at->expr->span, span);
}

static const sql_token *next_token(const site *at)
{
    return sql_token_at(&at->build->query->tokens, at->expr->span.end);
}

static void extend_over(const site *at, const char *const *words)
{
    while (sql_token_in(next_token(at), words))
        extend(at, next_token(at)->span);
}

static void adopt(const site *at, const sql_exprs *children)
{
    for (size_t i = 0; i < children->count; i++)
        children->items[i]->parent = at->expr;
    if (children->count > 0) {
        extend(at, children->items[0]->span);
        extend(at, children->items[children->count - 1]->span);
    }
}

static void add_args(const site *at, const char *key)
{
    build_exprs(at->build, tree_field(at->node, key), &at->expr->args);
    adopt(at, &at->expr->args);
}

static void build_column(const site *at)
{
    const sql_token *last = at->token;
    for (; sql_token_is(last + 1, ".") && last[2].kind != SQL_TOKEN_END; last += 2)
        at->expr->qualifier = builder_name(at->build, last);
    extend(at, last->span);
    if (sql_token_is(last, "*"))
        at->expr->kind = SQL_STAR;
    else
        at->expr->name = builder_name(at->build, last);
}

static void build_interval(const site *at, const sql_token *last)
{
    buffer text = {0};
    for (const sql_token *token = at->token + 1; token <= last; token++)
        buffer_printf(&text, "%s%s", token->text,
                      token == last || token->kind == SQL_TOKEN_SYMBOL ? "" : " ");
    at->expr->kind = SQL_INTERVAL;
    at->expr->text = builder_keep_lower(at->build, buffer_take(&text));
    extend(at, last->span);
}

/* The grammar folds signs into the number. */
static void build_number(const site *at)
{
    const sql_token *token = at->token;
    bool is_negative = false;
    for (; token->kind == SQL_TOKEN_SYMBOL; token++)
        is_negative ^= sql_token_is(token, "-");
    at->expr->kind = SQL_NUMBER;
    at->expr->text =
        is_negative ? builder_keep(at->build, text_format("-%s", token->text)) : token->text;
    extend(at, token->span);
}

static void build_constant(const site *at)
{
    const sql_token *interval_end = respell_interval_end(at->token);
    if (interval_end) {
        build_interval(at, interval_end);
    } else if (tree_field(at->node, "isnull")) {
        at->expr->kind = SQL_NULL;
    } else if (tree_field(at->node, "boolval")) {
        at->expr->kind = SQL_BOOLEAN;
        at->expr->text = sql_token_is(at->token, "true") ? "true" : "false";
    } else if (!tree_field(at->node, "sval")) {
        build_number(at);
    } else if (at->token->kind == SQL_TOKEN_STRING) {
        at->expr->text = at->token->text;
    } else { /* the field of an EXTRACT */
        at->expr->text = builder_keep_lower(at->build, text_copy(at->token->text));
    }
}

static void name_call(const site *at, const sql_token *name)
{
    at->expr->name = builder_name(at->build, name);
    at->expr->text = builder_keep_lower(at->build, text_copy(name->text));
    if (sql_token_is(name + 1, "("))
        extend(at, name[1].span);
}

/* COALESCE, GREATEST, CURRENT_DATE and the like. */
static void build_keyword_call(const site *at)
{
    name_call(at, at->token);
    add_args(at, "args");
}

static bool is_aggregate(const sql_expr *call)
{
    if (text_in(call->text, SQL_WORDS("min", "max")))
        return call->args.count == 1;
    return text_in(call->text,
                   SQL_WORDS("count", "sum", "avg", "total", "group_concat", "string_agg",
                             "array_agg", "json_agg", "jsonb_agg", "json_object_agg",
                             "jsonb_object_agg", "json_group_array", "json_group_object",
                             "bool_and", "bool_or", "every", "bit_and", "bit_or", "any_value",
                             "median", "mode", "percentile", "percentile_cont", "percentile_disc",
                             "stddev", "stdev", "stddev_pop", "stddev_samp", "variance", "var_pop",
                             "var_samp", "corr", "covar_pop", "covar_samp", "regr_slope",
                             "regr_intercept", "regr_r2"));
}

static void build_call(const site *at)
{
    sql_expr *call = at->expr;
    const sql_token *name = at->token;
    while (name && sql_token_is(name + 1, "."))
        name += 2;
    if (name && sql_token_is(name + 1, "("))
        name_call(at, name);
    else /* an operator that the grammar makes a call of, such as AT TIME ZONE */
        call->text =
            builder_keep(at->build, text_copy(tree_name_from_end(at->node, "funcname", 0)));
    add_args(at, "args");

    build_exprs(at->build, tree_field(at->node, "agg_order"), &call->modifiers);
    build_exprs(at->build, tree_field(at->node, "agg_filter"), &call->modifiers);
    build_exprs(at->build, tree_field(at->node, "over"), &call->modifiers);
    adopt(at, &call->modifiers);
    call->is_aggregate = is_aggregate(call);
    call->is_distinct = tree_flag(at->node, "agg_distinct");
    call->is_windowed = tree_field(at->node, "over") != NULL;
    if (sql_token_is(next_token(at), "over") && call->is_windowed)
        extend(at, next_token(at)[1].span);
    call->select->is_aggregated |= call->is_aggregate && !call->is_windowed;
}

static sql_span type_span(const site *at, const sql_token *first)
{
    static const char *const later_words[] = {"precision", "varying", "with", "without", "time",
                                              "zone",      "(",       "[",    NULL};
    const sql_token *last = first;
    while (sql_token_is(last + 1, "."))
        last += 2;
    while (sql_token_in(last + 1, later_words))
        last = last[1].partner;
    return builder_cover(at->build, first->span, last->span);
}

static void build_cast(const site *at)
{
    const sql_token *first = builder_token(at->build, tree_field(at->node, "typeName"));
    at->build->failed |= !first;
    if (!first)
        return;
    sql_span type = type_span(at, first);
    at->expr->text =
        builder_keep_lower(at->build, text_format("%.*s", SQL_TEXT(at->build->query, type)));
    if (at->token)
        at->expr->name = builder_name(at->build, at->token);
    add_args(at, "arg");
    extend(at, type);
}

static void build_like(const site *at)
{
    const sql_token *word = at->token + at->expr->is_negated;
    at->expr->kind = SQL_LIKE;
    at->expr->name = builder_name(at->build, word);
    at->expr->text = builder_keep_lower(at->build, text_copy(word->text));
    const tree *escaped = tree_field(tree_field(at->node, "rexpr"), "FuncCall");
    bool has_escape = text_in(tree_name_from_end(escaped, "funcname", 0),
                              SQL_WORDS("like_escape", "similar_to_escape"));
    build_exprs(at->build, has_escape ? tree_field(escaped, "args") : tree_field(at->node, "rexpr"),
                &at->expr->args);
    adopt(at, &at->expr->args);
}

/* IS NOT DISTINCT FROM is "is", as SQLite writes it. */
static const char *distinction(const sql_token *is)
{
    bool has_not = sql_token_is(is + 1, "not");
    return has_not == sql_token_is(is + 1 + has_not, "distinct") ? "is" : "is not";
}

static void build_operation(const site *at)
{
    sql_expr *expr = at->expr;
    const char *kind = tree_text(at->node, "kind");
    add_args(at, "lexpr");
    expr->is_negated = sql_token_is(at->token, "not");
    if (text_in(kind, SQL_WORDS("AEXPR_LIKE", "AEXPR_ILIKE", "AEXPR_SIMILAR"))) {
        build_like(at);
        return;
    }
    add_args(at, "rexpr");
    expr->name = builder_name(at->build, at->token);
    if (text_equal(kind, "AEXPR_OP")) {
        expr->kind = SQL_OPERATOR;
        expr->text = builder_keep(at->build, text_copy(tree_name_from_end(at->node, "name", 0)));
    } else if (text_in(kind, SQL_WORDS("AEXPR_DISTINCT", "AEXPR_NOT_DISTINCT"))) {
        expr->kind = SQL_OPERATOR;
        expr->text = distinction(at->token);
    } else if (text_equal(kind, "AEXPR_IN")) {
        expr->kind = SQL_IN;
    } else if (text_equal(kind, "AEXPR_NULLIF")) {
        expr->kind = SQL_CALL;
        expr->text = "nullif";
    } else if (text_in(kind, SQL_WORDS("AEXPR_BETWEEN", "AEXPR_NOT_BETWEEN"))) {
        expr->kind = SQL_BETWEEN;
    }
}

static void build_subquery(const site *at)
{
    sql_expr *expr = at->expr;
    const char *type = tree_text(at->node, "subLinkType");
    if (text_equal(type, "EXPR_SUBLINK"))
        expr->kind = SQL_SUBQUERY;
    else if (text_equal(type, "EXISTS_SUBLINK"))
        expr->kind = SQL_EXISTS;
    else if (text_equal(type, "ANY_SUBLINK") && !tree_field(at->node, "operName"))
        expr->kind = SQL_IN;
    expr->is_negated = sql_token_is(at->token, "not");
    add_args(at, "testexpr");
    const tree *inner = tree_field(tree_field(at->node, "subselect"), "SelectStmt");
    expr->subquery = at->build->build_select(at->build, inner);
    extend(at, expr->subquery->span);
}

static void build_logic(const site *at)
{
    const char *operation = tree_text(at->node, "boolop");
    at->expr->kind = text_equal(operation, "AND_EXPR")  ? SQL_AND
                     : text_equal(operation, "OR_EXPR") ? SQL_OR
                                                        : SQL_NOT;
    /* The grammar makes `a NOT IN (SELECT ...)` a NOT round a node at the same place. */
    site inner = *at;
    inner.node = tree_field(tree_first(at->node, "args"), "SubLink");
    if (at->expr->kind == SQL_NOT && builder_token(at->build, inner.node) == at->token)
        build_subquery(&inner);
    else
        add_args(at, "args");
}

static void build_test(const site *at)
{
    at->expr->is_negated = text_equal(tree_text(at->node, "nulltesttype"), "IS_NOT_NULL");
    add_args(at, "arg");
    if (sql_token_is(at->token, "is"))
        extend(at, at->token[1 + sql_token_is(at->token + 1, "not")].span);
}

static void build_case(const site *at)
{
    at->expr->has_subject = tree_field(at->node, "arg") != NULL;
    add_args(at, "arg");
    add_args(at, "args");
    add_args(at, "defresult");
}

/* :name is two tokens. */
static void build_parameter(const site *at)
{
    if (at->token && sql_token_starts_param(at->token))
        extend(at, at->token[1].span);
}

static void build_other(const site *at)
{
    build_exprs(at->build, at->node, &at->expr->args);
    adopt(at, &at->expr->args);
    if (at->token && sql_token_is(at->token, "collate"))
        extend(at, at->token[1].span);
    extend_over(at, SQL_WORDS("["));
    while (sql_token_is(next_token(at), "."))
        extend(at, next_token(at)[1].span);
}

typedef struct {
    const char *type;
    void (*build)(const site *at);
    sql_kind kind; /* unless the builder finds another */
    bool may_lack_location;
} node_type;

static const node_type node_types[] = {
    {"ColumnRef", build_column, SQL_COLUMN, false},
    {"A_Const", build_constant, SQL_STRING, false},
    {"A_Expr", build_operation, SQL_OTHER, false},
    {"FuncCall", build_call, SQL_CALL, true},
    {"BoolExpr", build_logic, SQL_AND, false},
    {"SubLink", build_subquery, SQL_OTHER, false},
    {"TypeCast", build_cast, SQL_CAST, true},
    {"CaseExpr", build_case, SQL_CASE, false},
    {"NullTest", build_test, SQL_IS_NULL, false},
    {"BooleanTest", build_test, SQL_OTHER, false},
    {"CoalesceExpr", build_keyword_call, SQL_CALL, false},
    {"MinMaxExpr", build_keyword_call, SQL_CALL, false},
    {"SQLValueFunction", build_keyword_call, SQL_CALL, false},
    {"GroupingFunc", build_keyword_call, SQL_CALL, false},
    {"ParamRef", build_parameter, SQL_OTHER, true},
    {"A_ArrayExpr", build_other, SQL_OTHER, true},
    {"A_Indirection", build_other, SQL_OTHER, true},
    {"CollateClause", build_other, SQL_OTHER, true},
    {"RowExpr", build_other, SQL_OTHER, true},
};

static const node_type *type_of(const tree *node)
{
    static const node_type unknown = {"", build_other, SQL_OTHER, true};
    for (size_t i = 0; i < COUNT_OF(node_types); i++)
        if (strcmp(node->first->key, node_types[i].type) == 0)
            return &node_types[i];
    return &unknown;
}

/* A node of any type is one, so that an operator keeps its count of arguments, except for these,
 * which only hold others. */
static bool is_expression(const tree *node)
{
    return node->count == 1 && isupper((unsigned char)node->first->key[0]) &&
           !text_in(node->first->key,
                    SQL_WORDS("List", "String", "CaseWhen", "SortBy", "WindowDef", "GroupingSet",
                              "NamedArgExpr", "ResTarget", "ColumnDef", "A_Indices", "A_Star"));
}

sql_expr *build_expr(builder *self, const tree *node)
{
    if (!node)
        return NULL;
    const node_type *type = type_of(node);
    self->failed |= text_equal(node->first->key, "SelectStmt"); /* within syntax unknown here */
    site at = {self, node->first, builder_token(self, node->first),
               builder_new_expr(self->query, SQL_OTHER, self->select, self->clause)};
    /* What the grammar adds by itself, such as the 1 of FETCH FIRST ROW, is nowhere. */
    if ((at.token || type->may_lack_location) && builder_enter(self)) {
        at.expr->kind = type->kind;
        if (at.token)
            extend(&at, at.token->span);
        type->build(&at);
        builder_leave(self);
    }
    return at.expr;
}

void build_exprs(builder *self, const tree *node, sql_exprs *into)
{
    if (!node || self->failed)
        return;
    if (is_expression(node)) {
        sql_expr *expr = build_expr(self, node);
        *LIST_ADD(into) = expr;
        return;
    }
    for (const tree *child = node->first; child; child = child->next)
        build_exprs(self, child, into);
}
