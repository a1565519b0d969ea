/* Gives a literal the spelling of the stored value that it can only mean. */
#pragma once
#include "sql/doubt/look.h"

/* Replaces each text that no row holds, where exactly one stored value differs from it only in
 * case, accents or padding, and adds a phrase for it to `changes`. With no looker it knows only the
 * labels of enums and CHECK lists. The caller frees the result, which is NULL if nothing changed.
 */
char *sql_respell_literals(const sql_query *query, const sql_looker *looker, text_list *changes);
