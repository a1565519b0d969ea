/* Mends of a column that rest on foreign keys. Each gives whether it made an edit. */
#pragma once
#include "sql/mend/mender.h"

/* `customers.customer_id`, where orders.customer_id refers to customers.id: a column is called by
 * the name that it has across a key. */
bool mend_key_name(mender *self, const sql_expr *column, const sql_source *source);
/* An ON that compares a column which does not exist, between tables that one key relates. */
bool mend_join_condition(mender *self, const sql_expr *column, const sql_source *source);
/* Joins the one table that has the column, if no row is multiplied by it. `source` may be NULL. */
bool mend_missing_join(mender *self, const sql_expr *column, const sql_source *source);
