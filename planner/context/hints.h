/* The owner's hints and glossary entries that apply to a question. */
#pragma once
#include "planner/context/schema.h"

/* Appends a line for each, except for the hints that are on cards. Those that the question itself
 * called for also go to `search`, since they name the tables that it needs. */
void hints_append(buffer *out, buffer *search, const schema *database, const char *question);
