#include "sql/parse/select.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/parse/expr.h"
#include <pg_query.h>

/* libpg_query recurses once for each link of a chain such as 1 + 1 + ..., with no check. */
enum { CHAIN_LINKS_MAX = 1000 };

static sql_select *build_select(builder *self, const tree *node);

static void copy_names(text_list *into, const tree *node, const char *key)
{
    for (const tree *item = tree_first(node, key); item; item = item->next)
        text_list_add(into, tree_name(item));
}

static sql_expr *build_clause(builder *self, sql_clause clause, const tree *node)
{
    self->clause = clause;
    return build_expr(self, node);
}

static void build_list(builder *self, sql_clause clause, const tree *node, sql_exprs *into)
{
    self->clause = clause;
    build_exprs(self, node, into);
}

static sql_source *add_source(builder *self, sql_source_kind kind, const tree *node)
{
    sql_source *source = NEW(sql_source);
    *source = (sql_source){.kind = kind,
                           .select = self->select,
                           .position = self->select->sources.count,
                           .is_lateral = kind == SQL_FUNCTION || tree_flag(node, "lateral")};
    *LIST_ADD(&self->select->sources) = source;
    return *LIST_ADD(&self->query->sources) = source;
}

static void finish_source(builder *self, sql_source *source, const tree *node)
{
    const tree *alias = tree_field(node, "alias");
    if (alias && !text_equal(tree_text(alias, "aliasname"), RESPELT_NO_ALIAS))
        source->alias = builder_alias(self, source->body);
    source->label = source->alias.text ? source->alias.text : source->name.text;
    source->span = builder_cover(self, source->body, source->alias.span);
    copy_names(&source->renames, alias, "colnames");
    if (source->renames.count > 0)
        source->span = builder_cover(self, source->span,
                                     sql_token_at(&self->query->tokens, source->span.end)->span);
}

static void build_table(builder *self, const tree *node)
{
    sql_source *source = add_source(self, SQL_TABLE, node);
    const sql_token *first = builder_token(self, node);
    const sql_token *last = first;
    for (; sql_token_is(last + 1, "."); last += 2)
        source->schema = builder_name(self, last);
    source->name = builder_name(self, last);
    source->body = (sql_span){first->span.start, last->span.end};
    finish_source(self, source, node);
}

static void build_derived(builder *self, const tree *node)
{
    sql_source *source = add_source(self, SQL_DERIVED, node);
    source->subquery = build_select(self, tree_field(tree_field(node, "subquery"), "SelectStmt"));
    source->body = builder_brackets(self, source->subquery->span);
    finish_source(self, source, node);
}

static void build_function(builder *self, const tree *node)
{
    sql_source *source = add_source(self, SQL_FUNCTION, node);
    build_list(self, SQL_IN_FROM, tree_field(node, "functions"), &source->calls);
    for (size_t i = 0; i < source->calls.count; i++)
        source->body = builder_cover(self, source->body, source->calls.items[i]->span);
    if (source->calls.count > 0)
        source->name = source->calls.items[0]->name;
    finish_source(self, source, node);
}

static void build_from_item(builder *self, const tree *item);

static void build_join(builder *self, const tree *node)
{
    static const char *const kinds[] = {"JOIN_INNER", "JOIN_LEFT", "JOIN_RIGHT", "JOIN_FULL"};
    sql_select *select = self->select;
    sql_join join = {.first = select->sources.count, .is_natural = tree_flag(node, "isNatural")};
    build_from_item(self, tree_field(node, "larg"));
    join.middle = select->sources.count;
    build_from_item(self, tree_field(node, "rarg"));
    join.end = select->sources.count;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(tree_text(node, "jointype"), kinds[i]))
            join.kind = (sql_join_kind)i;
    for (size_t i = join.first; i < join.end; i++)
        select->sources.items[i]->is_optional |=
            join.kind == SQL_FULL || join.kind == (i < join.middle ? SQL_RIGHT : SQL_LEFT);
    const tree *condition = tree_field(node, "quals");
    if (!tree_field(condition, "SetToDefault"))
        join.on = build_clause(self, SQL_IN_ON, condition);
    copy_names(&join.using_names, node, "usingClause");
    *LIST_ADD(&select->joins) = join;
    self->failed |= tree_field(node, "alias") || tree_field(node, "join_using_alias");
}

static void build_from_item(builder *self, const tree *item)
{
    if (!builder_enter(self))
        return;
    const tree *node = item->first;
    if (text_equal(node->key, "RangeVar"))
        build_table(self, node);
    else if (text_equal(node->key, "JoinExpr"))
        build_join(self, node);
    else if (text_equal(node->key, "RangeSubselect"))
        build_derived(self, node);
    else if (text_equal(node->key, "RangeFunction"))
        build_function(self, node);
    else if (text_equal(node->key, "RangeTableSample"))
        build_from_item(self, tree_field(node, "relation"));
    else
        self->failed = true;
    builder_leave(self);
}

/* The nearest `word` before a place, outside any brackets that close before it. */
static const sql_token *word_before(builder *self, size_t offset, const char *word)
{
    const sql_token *token = sql_token_at(&self->query->tokens, offset) - 1;
    while (token->kind != SQL_TOKEN_END && !sql_token_is(token, word))
        token = (token->partner < token ? token->partner : token) - 1;
    self->failed |= token->kind == SQL_TOKEN_END;
    return token;
}

static void build_from(builder *self, const tree *node)
{
    sql_select *select = self->select;
    for (const tree *item = tree_first(node, "fromClause"); item; item = item->next)
        build_from_item(self, item);
    if (select->sources.count == 0 || self->failed)
        return;
    const sql_token *first = word_before(self, select->sources.items[0]->span.start, "from") + 1;
    const sql_token *end = first;
    while (!sql_token_ends_from(end))
        end = end->partner + 1;
    select->from = (sql_span){first->span.start, end[-1].span.end};
}

static void build_items(builder *self, const tree *node)
{
    for (const tree *item = tree_first(node, "targetList"); item; item = item->next) {
        sql_output output = {.expr =
                                 build_clause(self, SQL_IN_OUTPUT, tree_field(item->first, "val"))};
        if (tree_text(item->first, "name"))
            output.alias = builder_alias(self, output.expr->span);
        *LIST_ADD(&self->select->items) = output;
    }
}

static void build_values(builder *self, const tree *first_row)
{
    for (const tree *item = tree_first(first_row->first, "items"); item; item = item->next) {
        sql_output output = {.expr = build_clause(self, SQL_IN_OUTPUT, item)};
        output.name = builder_keep(self, text_format("column%zu", self->select->items.count + 1));
        *LIST_ADD(&self->select->items) = output;
    }
    for (const tree *row = first_row->next; row; row = row->next)
        build_exprs(self, row, &self->select->others);
}

static void build_simple(builder *self, const tree *node)
{
    sql_select *select = self->select;
    const tree *first_row = tree_first(node, "valuesLists");
    select->kind = first_row ? SQL_VALUES : SQL_PLAIN;
    if (first_row)
        build_values(self, first_row);
    build_items(self, node);
    self->failed |= select->items.count == 0;
    if (self->failed)
        return;
    select->span =
        word_before(self, select->items.items[0].expr->span.start, first_row ? "values" : "select")
            ->span;
    build_from(self, node);
    select->where = build_clause(self, SQL_IN_WHERE, tree_field(node, "whereClause"));
    build_list(self, SQL_IN_GROUP_BY, tree_field(node, "groupClause"), &select->group_by);
    select->is_aggregated |= tree_field(node, "groupClause") != NULL;
    select->having = build_clause(self, SQL_IN_HAVING, tree_field(node, "havingClause"));
    select->is_distinct = tree_field(node, "distinctClause") != NULL;
    build_list(self, SQL_IN_GROUP_BY, tree_field(node, "distinctClause"), &select->others);
    build_list(self, SQL_IN_WINDOW, tree_field(node, "windowClause"), &select->others);
}

static void build_set_operation(builder *self, const tree *node)
{
    sql_select *select = self->select;
    const char *operation = tree_text(node, "op");
    select->kind = text_equal(operation, "SETOP_UNION")       ? SQL_UNION
                   : text_equal(operation, "SETOP_INTERSECT") ? SQL_INTERSECT
                                                              : SQL_EXCEPT;
    select->is_distinct = !tree_flag(node, "all");
    select->left = build_select(self, tree_field(node, "larg"));
    select->right = build_select(self, tree_field(node, "rarg"));
    select->span = builder_cover(self, select->left->span, select->right->span);
}

static void build_order(builder *self, const tree *node)
{
    sql_select *select = self->select;
    for (const tree *item = tree_first(node, "sortClause"); item; item = item->next) {
        const char *nulls = tree_text(item->first, "sortby_nulls");
        sql_order order = {
            .expr = build_clause(self, SQL_IN_ORDER_BY, tree_field(item->first, "node")),
            .is_descending = text_equal(tree_text(item->first, "sortby_dir"), "SORTBY_DESC"),
            .places_nulls = !text_equal(nulls, "SORTBY_NULLS_DEFAULT"),
        };
        order.nulls_first = order.places_nulls
                                ? text_equal(nulls, "SORTBY_NULLS_FIRST")
                                : order.is_descending != self->query->dialect->nulls_sort_low;
        *LIST_ADD(&select->order_by) = order;
    }
    select->limit = build_clause(self, SQL_IN_LIMIT, tree_field(node, "limitCount"));
    select->offset = build_clause(self, SQL_IN_LIMIT, tree_field(node, "limitOffset"));
}

/* An ORDER BY or a LIMIT after the last arm is the set operation's, and not the arm's. */
static void find_end(builder *self)
{
    sql_select *select = self->select;
    bool has_tail = select->order_by.count > 0 || select->limit || select->offset;
    const sql_token *token = sql_token_at(&self->query->tokens, select->span.end);
    const sql_token *last = sql_token_select_end(token);
    while (token <= last &&
           (has_tail || !sql_token_in(token, SQL_WORDS("order", "limit", "offset", "fetch"))))
        token = token->partner + 1;
    select->span.end = token[-1].span.end;
}

static void build_ctes(builder *self, const tree *with)
{
    self->select->is_recursive = tree_flag(with, "recursive");
    for (const tree *item = tree_first(with, "ctes"); item; item = item->next) {
        const tree *node = item->first;
        sql_cte cte = {
            .name = builder_name(self, builder_token(self, node)),
            .select = build_select(self, tree_field(tree_field(node, "ctequery"), "SelectStmt")),
        };
        copy_names(&cte.renames, node, "aliascolnames");
        *LIST_ADD(&self->select->ctes) = cte;
    }
}

static sql_select *build_select(builder *self, const tree *node)
{
    sql_select *select = *LIST_ADD(&self->query->selects) = NEW(sql_select);
    select->parent = self->select;
    self->failed |= !node || tree_field(node, "intoClause");
    if (!builder_enter(self))
        return select;
    sql_clause clause = self->clause;
    self->select = select;
    build_ctes(self, tree_field(node, "withClause"));
    if (tree_field(node, "larg"))
        build_set_operation(self, node);
    else
        build_simple(self, node);
    build_order(self, node);
    find_end(self);
    self->select = select->parent;
    self->clause = clause;
    builder_leave(self);
    return select;
}

static bool chains_too_far(const sql_tokens *tokens)
{
    if (tokens->count <= CHAIN_LINKS_MAX)
        return false;
    size_t links = 0;
    for (const sql_token *token = tokens->items; token->kind != SQL_TOKEN_END; token++)
        links +=
            (token->kind == SQL_TOKEN_SYMBOL && !sql_token_in(token, SQL_WORDS(",", ".", ")"))) ||
            sql_token_in(token, SQL_WORDS("join", "union", "intersect", "except", "not", "is",
                                          "isnull", "notnull", "collate", "at"));
    return links > CHAIN_LINKS_MAX;
}

bool parse_select(sql_query *query)
{
    if (chains_too_far(&query->tokens))
        return false;
    respelling respelt = respell(&query->tokens, query->dialect);
    PgQueryParseResult parsed = pg_query_parse(buffer_text(&respelt.text));
    AUTO_FREE tree *root = parsed.error ? NULL : tree_read(parsed.parse_tree);
    builder self = {.query = query,
                    .respelt = &respelt,
                    .failed = tree_count(root, "stmts") != 1,
                    .build_select = build_select};
    const tree *statement = tree_field(tree_first(root, "stmts"), "stmt");
    query->root = build_select(&self, tree_field(statement, "SelectStmt"));
    pg_query_free_parse_result(parsed);
    respelling_release(&respelt);
    return !self.failed;
}
