/* What only MySQL needs mended. */
#pragma once
#include "sql/mend/mender.h"

/* Once every name is sound: the case of tables' names, names in double quotes, which MySQL takes
 * for strings, `||`, which it takes for OR, and NULLS FIRST and LAST, which it lacks. */
void mend_for_mysql(mender *self);
