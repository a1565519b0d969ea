/* What a catalog's column is, and which of its values are worth a model's time. */
#pragma once
#include "planner/context/schema.h"

/* A count from the catalog, or `fallback` where it is not known. */
int64_t count_or(int64_t count, int64_t fallback);

bool column_is_numeric(const catalog_column *column);
bool column_in_primary_key(const schema_table *table, const catalog_column *column);
/* Whether it is part of the primary key or of a declared foreign one. */
bool column_is_key(const schema_table *table, const catalog_column *column);
/* Whether the rows that were read leave it empty, or all give it one value. */
bool column_is_idle(const schema_table *table, const catalog_column *column);
/* As a query writes it. `table` may be NULL, and need not have the column. Borrowed. */
const char *column_sql_name(const schema_table *table, const char *name);
/* Whether a word of a table's or a column's name is among these stems. */
bool name_is_asked(const char *name, const char *stems);

/* In a table of codes: whether its cells differ from row to row. */
bool column_has_telling_cells(const catalog_column *column);
/* 0 unless it is such a table. */
size_t table_code_rows(const catalog_table *table);

/* Whether it has too few values, and repeats them too often, to be names or amounts. */
bool column_is_small_category(const schema_table *table, const catalog_column *column);
/* A new list of up to `most` different values, the most common first. */
text_list column_known_values(const catalog_column *column, size_t most);
/* A new list of the values that teach a query something: the labels of a category, or how a date is
 * written. It is empty for names, amounts and keys, whose values a small model would imitate. */
text_list column_telling_values(const schema_table *table, const catalog_column *column);
