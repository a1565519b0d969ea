/* Mends a table's name that is nearly right. */
#pragma once
#include "sql/mend/mender.h"

void mend_tables(mender *self);
