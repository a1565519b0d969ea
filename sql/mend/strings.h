/* Reads "France" as a string, where it cannot be a column that was misspelt. */
#pragma once
#include "sql/mend/mender.h"

void mend_strings(mender *self);
