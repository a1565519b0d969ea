/* What a catalog's column is, and which of its values are worth a model's time. */
#pragma once
#include "planner/context/schema.h"

bool list_has(const json_t *list, const char *text);

bool column_is_numeric(const json_t *column);
bool column_in_primary_key(const schema_table *table, const json_t *column);
/* Whether it is part of the primary key or of a foreign one. */
bool column_is_key(const schema_table *table, const json_t *column);

/* A new list of up to `most` different values, the most common first. */
json_t *column_known_values(const json_t *column, size_t most);
/* A new list of the values that teach a query something: the labels of a category, or how a date is
 * written. It is empty for names, amounts and keys, whose values a small model would imitate. */
json_t *column_telling_values(const schema_table *table, const json_t *column);
