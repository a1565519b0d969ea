/* Tables in which row-level security lets the role see no row, and which so pass for empty. */
#pragma once
#include "executor/source/postgres_link.h"

/* Both take postgres_read_relations' result, and say nothing of a table that is hidden. */

/* Sets `rows_hidden` in the catalog, and adds a warning to the call for each. */
void postgres_note_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                source_catalog *catalog);
/* Adds a check for each. */
void postgres_probe_row_security(postgres_link *link, source_call *call, const json_t *relations,
                                 json_t *checks);
