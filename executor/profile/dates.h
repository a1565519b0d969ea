/* Recognises dates in whatever form a column stores them. */
#pragma once
#include "executor/profile/sample.h"
#include "proto/catalog.h"

/* If the values are dates, sets the column's form, layout and range, and gives true. */
bool dates_describe(catalog_column *column, sample_values values);
/* Whether the engine's min and max of the column are its earliest and latest dates. */
bool dates_are_ordered(const catalog_column *column);
/* Sets the range from those two, as text. False, with nothing changed, if either is no date. */
bool dates_set_range(catalog_column *column, const char *least, const char *greatest);
