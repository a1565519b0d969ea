/* Whether a query keeps to the conditions that an owner has set for its tables. */
#pragma once
#include "proto/doubt.h"
#include "proto/notes.h"
#include "sql/query.h"

/* Adds each filter that the query applies to `applied`, as "TABLE: CONDITION", and a doubt for each
 * that it ignores. A query that tests the filter's columns in another way has chosen to, as for a
 * question about deleted rows, and gets neither. */
void sql_check_filters(const sql_query *query, const source_notes *notes, text_list *applied,
                       doubt_list *found);
