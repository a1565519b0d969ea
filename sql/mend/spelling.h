/* Rewrites other dialects' functions, casts and operators. */
#pragma once
#include "sql/mend/mender.h"

void mend_spelling(mender *self);
/* Whether what parsed as a column is a unit of time, as in DATEDIFF(day, a, b). */
bool spelling_is_unit(const sql_expr *column);
