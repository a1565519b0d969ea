/* The owner's hints and glossary entries that apply to a question. */
#pragma once
#include "planner/context/retrieval.h"

/* Appends a line for each, except for the hints that are on cards. Those that the question itself
 * called for also go to `search`, since they tell which tables it needs. `definitions` gets the
 * terms that it surely uses. */
void hints_append(buffer *out, table_search *search, text_list *definitions, const schema *database,
                  const char *question);
/* Appends a line for every term, unless that would take more than `max_bytes`. */
void hints_append_glossary(buffer *out, const schema *database, size_t max_bytes);
