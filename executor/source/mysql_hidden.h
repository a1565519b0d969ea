/* What a source's allow and deny lists hide in a MySQL database, as it is now. */
#pragma once
#include "executor/guard/access.h"
#include "executor/guard/mysql_lexer.h"
#include "executor/source/mysql_link.h"

/* A new object of the database's tables and views, or NULL on failure:
 *
 *     {name: {"is_view", "definition", "reads_denied": for a view, under a deny list}}
 *
 * A definition is "" when the account may not see it. */
json_t *mysql_read_relations(mysql_link *link, source_call *call, access_rules *rules,
                             failure *why);

/* Refuses a query that could read anything hidden. */
bool mysql_admit_by_lists(mysql_link *link, source_call *call, access_rules *rules,
                          const mysql_tokens *query, failure *why);
