/* Mends forms of subquery and alias that only other dialects take. */
#pragma once
#include "sql/mend/mender.h"

void mend_structure(mender *self);
