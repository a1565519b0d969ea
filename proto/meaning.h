/* Amounts that a table holds as the database's own text, such as $1,200.50 or 1 day 04:00:00.
 * A column's meaning says how to read them: "interval", "money:DECIMALS", or "" for none. */
#pragma once
#include "proto/table.h"

#define MEANING_INTERVAL "interval"
#define MEANING_MONEY "money:"

/* As table_cell_number, but it also reads money, and an interval in seconds. */
bool table_cell_amount(const table *self, size_t row, size_t column, double *amount);
