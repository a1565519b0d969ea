/* Finds the signs that a query which ran does not give what was asked. docs/trust.md has each rule.
 */
#pragma once
#include "proto/doubt.h"
#include "sql/doubt/look.h"

typedef struct {
    const sql_query *query;
    const table *rows; /* its result, or the first part of it */
    bool by_model;
    sql_looker looker;
} sql_answer;

/* Adds to `found`. Most rules pass over a query with a name that the catalog lacks. */
void sql_find_doubts(const sql_answer *answer, doubt_list *found);
