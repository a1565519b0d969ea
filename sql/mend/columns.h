/* Mends the first column that is unknown or ambiguous, and that has one reading. */
#pragma once
#include "sql/mend/mender.h"

void mend_columns(mender *self);
