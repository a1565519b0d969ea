/* What is shared in turning PostgreSQL's parse tree into a sql_query whose names are not yet bound.
 * That tree says only where a node starts, so ends are found from the tokens. */
#pragma once
#include "sql/parse/respell.h"
#include "sql/parse/tree.h"
#include "sql/query.h"

typedef struct builder {
    sql_query *query;
    const respelling *respelt;
    sql_select *select; /* under construction */
    sql_clause clause;
    size_t depth;
    bool failed; /* building goes on, and its result is thrown away */
    /* Expressions hold SELECTs, which hold expressions. It takes the inside of a SelectStmt. */
    sql_select *(*build_select)(struct builder *self, const tree *node);
} builder;

/* A node that the query owns. */
sql_expr *builder_new_expr(sql_query *query, sql_kind kind, sql_select *select, sql_clause clause);
/* False, and the build fails, when the tree is too deep. Else call builder_leave afterwards. */
bool builder_enter(builder *self);
void builder_leave(builder *self);

/* The token at a node's location, or NULL when it has none. */
const sql_token *builder_token(const builder *self, const tree *node);
const sql_token *builder_last_token(const builder *self, sql_span span);
/* Both spans, and the other end of each bracket between them. An empty span counts for nothing. */
sql_span builder_cover(const builder *self, sql_span one, sql_span other);
/* The innermost brackets round a span. */
sql_span builder_brackets(const builder *self, sql_span inside);

/* Takes `text`, which lives as long as the query. The second puts it in lower case. */
const char *builder_keep(builder *self, char *text);
const char *builder_keep_lower(builder *self, char *text);
sql_name builder_name(builder *self, const sql_token *token);
/* The alias that follows a span, past any closing brackets and AS. */
sql_name builder_alias(builder *self, sql_span before);
