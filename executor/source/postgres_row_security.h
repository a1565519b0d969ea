/* What row-level security does to the tables: which show each person other rows, and which show
 * the role none, and so pass for empty. */
#pragma once
#include "executor/source/postgres_link.h"

/* Sets `row_security` and `by_person` in the relations that are being read, and takes from the
 * former the count of all their rows. */
bool postgres_mark_row_security(postgres_link *link, source_call *call, json_t *relations,
                                failure *why);

/* These take postgres_read_relations' result, and say nothing of a table that is hidden. */

/* Warns of each table whose policies do not bind the role. */
void postgres_warn_of_bypass(json_t *relations, json_t *warnings);
/* Sets `rows_hidden` in the catalog, and adds a warning to the call for each. */
void postgres_note_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                source_catalog *catalog);
/* Adds a check for each. */
void postgres_probe_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                 json_t *checks);
