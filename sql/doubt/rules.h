/* The rules behind sql_find_doubts, and what they share. */
#pragma once
#include "common/text.h"
#include "sql/doubt/doubt.h"
#include "sql/inspect.h"

typedef void doubt_rule(const sql_answer *answer, doubt_list *found);

doubt_rule doubt_fan_out;
doubt_rule doubt_joins;
doubt_rule doubt_division;
doubt_rule doubt_dates;
doubt_rule doubt_text_dates;
doubt_rule doubt_null_order;
doubt_rule doubt_case_folding;
doubt_rule doubt_values;
doubt_rule doubt_empty_aggregates;

/* A piece of the query on one line, short enough for a message. */
typedef struct {
    char text[112];
} sql_excerpt;

sql_excerpt excerpt_of(const sql_query *query, sql_span span);
/* Whether the result has no rows, or is one row of nothing but NULLs and zeros. */
bool answer_is_hollow(const sql_answer *answer);
bool doubts_have(const doubt_list *found, doubt_cause cause);
/* Whether the expression, or any within it but outside a subquery, passes the test. */
bool expr_contains(const sql_expr *expr, bool (*test)(const sql_expr *));
/* An aggregate with no OVER. */
bool expr_is_group_aggregate(const sql_expr *expr);
/* Whether it calls one of these functions. */
bool expr_calls(const sql_expr *expr, const char *const *names);
/* Whether that argument of a CASE or an iif() only decides which other one it gives. */
bool expr_is_test_of_choice(const sql_expr *choice, size_t index);
