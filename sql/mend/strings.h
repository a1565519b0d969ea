/* Reads "France" as a string, where it cannot be a column that was misspelt. */
#pragma once
#include "sql/mend/mender.h"

void mend_strings(mender *self);
/* Whether a name in double quotes is compared with a column that holds that very text. */
bool strings_is_stored_value(const sql_expr *expr);
