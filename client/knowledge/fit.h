/* Whether a note fits its database: its names are in the catalog, and its SQL is fit to be checked.
 */
#pragma once
#include "client/notes.h"

/* The table that a person means: by its name in any case, with or without its schema. A failure
 * suggests the nearest. */
const catalog_table *fit_find_table(const source_catalog *catalog, const char *name, failure *why);

/* Rewrites the names in `item`, which is in its stored form, as the catalog has them, and adds to
 * `queries` what an executor must still accept. */
bool fit_note(const source_catalog *catalog, note_list list, json_t *item, text_list *queries,
              failure *why);
