/* Other dialects' ways with dates, in this one's words. */
#pragma once
#include "sql/mend/mender.h"

/* The text for a call or an operator, which the caller frees. NULL when it is not about dates, is
 * right as it is, or has no exact counterpart. */
char *dates_respell(const mender *self, const sql_expr *expr);
/* "year" for YEAR, 'years' or yy; NULL for what is no unit. */
const char *dates_unit(const sql_expr *expr);
/* INTERVAL 3 day for INTERVAL '3 days'. The caller frees it; NULL when there is nothing to do. */
char *dates_bare_interval(const mender *self, const sql_expr *interval);
