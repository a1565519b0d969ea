/* What a query means: its tree, with each name tied to the catalog.
 *
 * A rule is usually one loop over `exprs`, `sources` or `selects`, which hold every node however
 * deeply it is nested. The query owns all of them, and borrows the catalog's tables and columns. */
#pragma once
#include "proto/catalog.h"
#include "sql/dialect.h"
#include "sql/tokens.h"

typedef struct sql_expr sql_expr;
typedef struct sql_source sql_source;
typedef struct sql_select sql_select;
typedef LIST_OF(sql_expr *) sql_exprs;

typedef struct {
    const char *text; /* unquoted, and in lower case where the dialect folds it. NULL if absent */
    sql_span span;    /* with its quotes */
    char quote;       /* the opening one, or 0 */
} sql_name;

/* The stored column whose values arrive unchanged, through any aliases, subqueries and CTEs. All
 * NULL for what is computed, and for a set operation whose arms read different columns. */
typedef struct {
    const sql_source *source; /* which use of the table */
    const catalog_table *table;
    const catalog_column *column;
} sql_origin;

/* A column of a SELECT's result. */
typedef struct {
    const char *name; /* its alias, or its column's name; NULL for an unnamed expression */
    sql_name alias;
    sql_expr *expr; /* for a set operation, that of the first arm */
    sql_origin origin;
} sql_output;

typedef enum {
    SQL_COLUMN,
    SQL_STAR,     /* `*`, `t.*` or a whole row. args: the columns that it stands for */
    SQL_STRING,   /* text: its value */
    SQL_NUMBER,   /* text: as written, with its sign */
    SQL_BOOLEAN,  /* text: "true" or "false" */
    SQL_NULL,     /* the literal */
    SQL_INTERVAL, /* text: such as "3 month", however it was spelt */
    SQL_OPERATOR, /* text: "=", "<>", "/", "||", "is", "is not"... args: one or two */
    SQL_AND,      /* args: the terms */
    SQL_OR,       /* args: the terms */
    SQL_NOT,      /* args: one */
    SQL_IN,       /* args: the value, then the list unless there is a subquery */
    SQL_BETWEEN,  /* args: the value, low, high */
    SQL_LIKE,     /* text: "like", "ilike", "glob", "regexp"... args: the value, the pattern */
    SQL_IS_NULL,  /* args: one */
    SQL_CALL,     /* text: its name in lower case. count(*) has no args; extract has 'year', x */
    SQL_CAST,     /* text: the type as written, in lower case. args: one */
    SQL_CASE,     /* args: the subject if has_subject, each WHEN and its THEN, any ELSE */
    SQL_SUBQUERY, /* that gives one value */
    SQL_EXISTS,
    SQL_OTHER, /* args: the expressions within it. It may have a subquery, as `> ALL (...)` does */
} sql_kind;

typedef enum {
    SQL_IN_OUTPUT,
    SQL_IN_FROM, /* an argument of a function there */
    SQL_IN_ON,
    SQL_IN_WHERE,
    SQL_IN_GROUP_BY, /* or DISTINCT ON */
    SQL_IN_HAVING,
    SQL_IN_WINDOW,
    SQL_IN_ORDER_BY,
    SQL_IN_LIMIT,
} sql_clause;

typedef enum {
    SQL_SOUND,
    SQL_UNKNOWN_TABLE,
    SQL_UNKNOWN_QUALIFIER,
    SQL_UNKNOWN_COLUMN,
    SQL_AMBIGUOUS,
    SQL_QUOTED_TEXT, /* "France" names no column, in a dialect that may take it for a string */
} sql_fault;

struct sql_expr {
    sql_kind kind;
    sql_span span; /* without any parentheses round the whole */
    const char *text;
    sql_exprs args;
    sql_select *subquery;
    sql_expr *parent;   /* NULL at the top of a clause */
    sql_select *select; /* in whose clause it stands */
    sql_clause clause;
    bool is_negated;  /* NOT IN, NOT BETWEEN, NOT LIKE, IS NOT NULL */
    bool is_implicit; /* made for a star, USING or NATURAL: it has no text of its own to edit */
    bool has_subject;

    /* Of a call. */
    bool is_aggregate; /* by its name, with or without OVER */
    bool is_distinct;
    bool is_windowed;
    sql_exprs modifiers; /* the expressions in its FILTER, ORDER BY and OVER */

    /* Of a column. `name` is also a call's, and the operator of a comparison, LIKE or `::`. */
    sql_name qualifier;
    sql_name name;
    sql_fault fault;
    const sql_source *source; /* in this SELECT's FROM or an outer one's. NULL for an alias */
    /* What it names in a subquery or a CTE; or the output that an alias or `ORDER BY 2` means. */
    const sql_output *output;
    sql_origin origin;
};

typedef enum { SQL_TABLE, SQL_DERIVED, SQL_CTE, SQL_FUNCTION } sql_source_kind;

/* A column that a source offers. */
typedef struct {
    const char *name; /* may be NULL */
    const sql_output *output;
    sql_origin origin;
    const sql_source *source;
    bool is_merged; /* by USING or NATURAL, into the column of that name on its left */
} sql_field;

/* One item of a FROM. */
struct sql_source {
    sql_source_kind kind;
    sql_span span;   /* with its alias */
    sql_span body;   /* without: `schema.name`, or a subquery with its parentheses */
    sql_name schema; /* of a table */
    sql_name name;   /* of a table or a CTE */
    sql_name alias;
    const char *label;  /* what qualifies its columns: its alias, or else its name. May be NULL */
    text_list renames;  /* the list of columns after its alias */
    sql_select *select; /* in whose FROM it stands */
    size_t position;    /* among that SELECT's sources */
    bool is_optional;   /* an outer join may fill it with NULLs */
    bool is_lateral;
    bool is_open; /* it may have more columns than `fields`, as a function or an unknown table */
    sql_fault fault;
    const catalog_table *table; /* of a SQL_TABLE, unless it is unknown */
    sql_select *subquery;       /* of a SQL_DERIVED or a SQL_CTE */
    sql_exprs calls;            /* of a SQL_FUNCTION */
    LIST_OF(sql_field) fields;
};

typedef enum { SQL_INNER, SQL_LEFT, SQL_RIGHT, SQL_FULL } sql_join_kind;

/* Joins the sources at [first, middle) to those at [middle, end). A comma makes no join. */
typedef struct {
    sql_join_kind kind;
    size_t first, middle, end;
    sql_expr *on; /* USING and NATURAL give implicit equalities here. NULL for a cross join */
    bool is_natural;
    text_list using_names;
} sql_join;

typedef struct {
    sql_expr *expr;
    bool is_descending;
    bool places_nulls; /* it says NULLS FIRST or NULLS LAST */
    bool nulls_first;  /* as it says, or else as the dialect does */
} sql_order;

typedef struct {
    sql_name name;
    text_list renames;
    sql_select *select;
} sql_cte;

typedef enum { SQL_PLAIN, SQL_VALUES, SQL_UNION, SQL_INTERSECT, SQL_EXCEPT } sql_select_kind;

struct sql_select {
    sql_select_kind kind;
    sql_span span;      /* from SELECT to the end of its last clause, without its WITH */
    sql_select *parent; /* that holds it, in any way */
    sql_select *outer;  /* the nearest whose sources it may name */
    LIST_OF(sql_cte) ctes;
    bool is_recursive;
    sql_select *left, *right; /* the arms of a set operation, which has no FROM of its own */
    bool is_distinct;         /* also a set operation without ALL */

    LIST_OF(sql_output) items;   /* as written */
    LIST_OF(sql_output) outputs; /* with stars expanded */
    bool is_open;                /* a star covers an open source, so some outputs are missing */
    LIST_OF(sql_source *) sources;
    LIST_OF(sql_join) joins; /* inner ones first */
    sql_span from; /* all that follows FROM: another JOIN, or a WHERE, can go at its end */
    sql_expr *where;
    sql_exprs group_by;
    sql_expr *having;
    LIST_OF(sql_order) order_by;
    sql_expr *limit, *offset;
    sql_exprs others;   /* in DISTINCT ON, WINDOW, and the later rows of VALUES */
    bool is_aggregated; /* it has a GROUP BY, or an aggregate with no OVER */
};

typedef struct {
    char *text;
    const sql_dialect *dialect;
    const source_catalog *catalog;
    sql_tokens tokens;
    sql_select *root;
    LIST_OF(sql_select *) selects;
    LIST_OF(sql_source *) sources;
    sql_exprs exprs; /* each before those within it, unless it is implicit */
    text_list strings;
} sql_query;

/* Reads one SELECT in the catalog's dialect. A name that fits nothing is a `fault` on its node.
 * NULL for what cannot be read: another language or statement, bad syntax, or too large a query.
 * The catalog must outlive the result. */
sql_query *sql_resolve(const char *text, const source_catalog *catalog);
void sql_query_destroy(sql_query **self);
#define AUTO_QUERY __attribute__((cleanup(sql_query_destroy)))

/* Whether no node has a fault, other than SQL_QUOTED_TEXT. */
bool sql_is_resolved(const sql_query *self);
