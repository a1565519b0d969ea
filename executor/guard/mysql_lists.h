/* Holds a MySQL query to a source's allow and deny lists. It finds each place where the grammar
 * takes a table, and then refuses every name that could be a hidden column of those tables. So it
 * errs only by refusing. */
#pragma once
#include "executor/guard/mysql_lexer.h"

/* A new text that is equal for any two names that a server might take for the same: it ignores
 * case, accents and trailing spaces. */
char *mysql_fold(const char *name);

typedef LIST_OF(const mysql_token *) mysql_names;

/* Every name that stands where a table may, and some that are none. The caller frees the items. */
mysql_names mysql_tables_named(const mysql_tokens *tokens);

/* `hidden` has those of these tables that hide something, by folded name: `true` for one that is
 * hidden whole, or else the set of its hidden columns' folded names. Any database but `database` is
 * refused. A refusal goes to the failure that the tokens were read with. */
bool mysql_check_lists(const mysql_tokens *tokens, const char *database, const json_t *hidden);
