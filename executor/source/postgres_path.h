/* The role's search path, which decides what a name with no schema means. */
#pragma once
#include "executor/source/postgres_link.h"

/* Sets the guard's `search_path` and `timezone`, as the role's own sessions have them. */
bool postgres_read_path(postgres_link *link, source_call *call, json_t *guard, failure *why);
/* For a guard that has its relations: marks as `bare` those that their name alone reaches, and
 * gives a table of `public` that it does not reach its schema in `sql_name`. */
void postgres_mark_bare(const json_t *guard, json_t *relations);
/* Appends a warning for each name that would mean something else if `public` came first. */
void postgres_warn_of_path(const json_t *guard, json_t *warnings);
